"""Merging a case's rival lists of key points into one.

The working list is A and its rivals are B, C and so on, so a point is named like "B2". Each is kept,
dropped, or the same as a point of an earlier list, which then gains its quotes and terms.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.key_points import joined, point_id, rival_lists, working_list
from annotator.model.records import Dossier, KeyPoint, PointList, Rater
from annotator.review import point_matching, rulings
from annotator.store import Project, cases

KEEP, DROP = "keep", "drop"


@dataclass
class PointGroup:
    """A point, and the later ones that seem to say the same."""

    name: str
    matches: dict[str, point_matching.Match] = field(default_factory=dict)


class Merge(NamedTuple):
    revision: int  # of the lists that the lead saw
    fates: Mapping[str, str]  # for each point: keep, drop, or the name of the point that it is the same as
    required: Collection[str]
    expected_answer: str
    reason: str = ""
    dropped_terms: Collection[str] = ()


def lists_of(dossier: Dossier) -> dict[str, PointList]:
    """Any beyond the alphabet's end are too many to read side by side."""
    return dict(zip(ascii_uppercase, [working_list(dossier), *rival_lists(dossier)], strict=False))


def points_of(lists: Mapping[str, PointList]) -> dict[str, KeyPoint]:
    return {
        f"{letter}{n}": point
        for letter, each in lists.items()
        for n, point in enumerate(each.points, start=1)
    }


def revision(dossier: Dossier) -> int:
    return max((each.key for each in dossier.point_lists if each.state != "draft"), default=0)


def propose(lists: Mapping[str, PointList]) -> list[PointGroup]:
    rows: dict[str, PointGroup] = {}
    points = points_of(lists)
    for letter, each in lists.items():
        own = points_of({letter: each})
        matches = point_matching.propose(own, {name: points[name] for name in rows})
        for name in own:
            if name in matches:
                rows[matches[name].target].matches[name] = matches[name]
            else:
                rows[name] = PointGroup(name)
    return list(rows.values())


def merge(project: Project, lead: Rater, case: int, chosen: Merge) -> None:
    with project.writing():
        dossier = rulings.case_of(project, case)
        seen = _as_of(dossier, chosen.revision)
        lists = lists_of(seen)
        points = _merged_points(seen, points_of(lists), chosen)
        expected_answer = chosen.expected_answer.replace("\r\n", "\n").strip()
        # One that only repeats a list's points, as the labelling page begins it, follows the merged ones.
        if expected_answer and expected_answer in (joined(each.points) for each in lists.values()):
            expected_answer = joined(points)
        merged = PointList(
            case,
            lead.key,
            "merged",
            points,
            expected_answer,
            _kept((term for each in lists.values() for term in each.must_terms), chosen),
            rulings.tidy_reason(chosen.reason),
        )
        if replace(working_list(dossier), key=0) == merged and revision(dossier) != chosen.revision:
            return  # the same request, sent again
        if revision(dossier) != chosen.revision or len(lists) == 1:
            raise Refused(_("This case's key points changed while you were merging. Reload to see them."))
        cases.add_point_lists(project, [merged])


def _merged_points(dossier: Dossier, points: Mapping[str, KeyPoint], chosen: Merge) -> list[KeyPoint]:
    kept: dict[str, KeyPoint] = {}  # by text, since the same words are the same point
    became: dict[str, str] = {}
    for name, point in points.items():
        fate = chosen.fates.get(name)
        if fate == DROP:
            continue
        if fate == KEEP:
            became[name] = point.text
            id = point.id if name.startswith("A") else _safe_id(dossier, point)
            same = kept.get(point.text, replace(point, id=id, required=False))
            kept[point.text] = replace(same, required=same.required or name in chosen.required)
        elif fate in became:
            became[name] = became[fate]
        elif fate in points:
            message = _("%(point)s is the same as %(other)s, which is dropped.", point=name, other=fate)
            raise Refused(message + " " + _("Add it or drop it too."))
        else:
            raise Refused(_("Choose what becomes of %(point)s.", point=name))
        kept[became[name]] = _pooled(kept[became[name]], point)
    return [replace(point, terms=_kept(point.terms, chosen)) for point in kept.values()]


def terms_of(lists: Mapping[str, PointList]) -> list[str]:
    """Every term that a list, or one of its points, says an answer must contain."""
    of_points = (term for point in points_of(lists).values() for term in point.terms)
    return list(dict.fromkeys([*(term for each in lists.values() for term in each.must_terms), *of_points]))


def _kept(terms: Iterable[str], chosen: Merge) -> tuple[str, ...]:
    return tuple(term for term in dict.fromkeys(terms) if term not in chosen.dropped_terms)


def _safe_id(dossier: Dossier, point: KeyPoint) -> str:
    """An added point must not take over the coverage labels of another that had its id."""
    others = (other for each in dossier.point_lists for other in each.points if other.text != point.text)
    return point_id(point.text) if any(other.id == point.id for other in others) else point.id


def _pooled(point: KeyPoint, same: KeyPoint) -> KeyPoint:
    return replace(
        point,
        terms=tuple(dict.fromkeys(point.terms + same.terms)),
        evidence=tuple(dict.fromkeys(point.evidence + same.evidence)),
    )


def _as_of(dossier: Dossier, revision: int) -> Dossier:
    return replace(dossier, point_lists=[each for each in dossier.point_lists if each.key <= revision])


def sources_of(dossier: Dossier, merged: PointList) -> dict[str, PointList]:
    """The lists that a merge was made from."""
    return lists_of(_as_of(dossier, merged.key - 1))


def undo(project: Project, lead: Rater, case: int, merge_key: int) -> None:
    """Take that merge back. The lists are in dispute again."""
    with project.writing():
        working = working_list(rulings.case_of(project, case))
        if working.state == "merged":
            if working.key != merge_key:
                raise Refused(_("This case's key points changed while you were merging. Reload to see them."))
            cases.add_point_lists(project, [PointList(case, lead.key, "unmerged", [])])
