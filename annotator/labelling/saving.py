"""Saving each choice as it is made, and submitting a step."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.labelling import pool
from annotator.labelling.questionnaire import Questionnaire
from annotator.language import _
from annotator.model.key_points import joined, own_list, placed, point_id
from annotator.model.records import Dossier, Item, KeyPoint, Label, PointList, Quote, Rater, Step
from annotator.model.tasks import UNSURE, Task
from annotator.store import Project, assignments, cases, dossiers, labels, tasks

# Which of an item's answer, claim, source and key point each level has.
_SHAPES: dict[str, list[tuple[type | None, ...]]] = {
    "case": [(None, None, None, None)],
    "chunk": [(None, None, int, None)],
    "doc": [(None, None, str, None)],
    "answer": [(int, None, None, None)],
    "claim": [(int, int, None, None)],
    "point": [(int, None, None, str)],
    "citation": [(int, claim, source, None) for claim in (int, None) for source in (int, str)],
}


class Choice(NamedTuple):
    item: Item
    value: str | None  # None takes the label back
    guideline: int  # the version that the page showed


class Note(NamedTuple):
    item: Item
    text: str


class Points(NamedTuple):
    typed: PointList
    known: Collection[str]  # every point and expected answer that the page has held


# A change names only what it changes, so that a page does not undo what was done in another tab.
Change = Choice | Note | Points


class Unfinished(Refused):
    """The step has questions that the person has not answered, perhaps because they are new."""


def save(project: Project, person: Rater, changes: Mapping[str, Change]) -> list[str]:
    """Save changes in order, each id once. One that is refused does not hold up the rest: say why it was."""
    refusals = []
    with project.writing():
        known_tasks = tasks.load(project)
        for id, change in changes.items():
            if not labels.is_new_change(project, id):
                continue
            try:
                if isinstance(change, Points):
                    _save_points(project, person, change)
                else:
                    _save_label(project, person, known_tasks, change)
            except Refused as refusal:
                refusals.append(str(refusal))
    return refusals


def _save_label(
    project: Project, person: Rater, known_tasks: Mapping[str, Task], change: Choice | Note
) -> None:
    item, task = change.item, known_tasks.get(change.item.task)
    shape = tuple(None if part is None else type(part) for part in item.place)
    # An item that was replaced while the page was open is still taken: it goes into the history.
    if task is None or shape not in _SHAPES[task.level] or not labels.parts_belong(project, item):
        raise Refused(_("A label was not saved: this project has no such item."))
    before = labels.latest(project, person.key, item) or Label(item, person.key, None, "page")
    if isinstance(change, Note):
        value, note, guideline = (
            None if before.origin == "filled" else before.value,
            change.text,
            before.guideline,
        )
    elif change.value in (*task.gold_values, UNSURE, None):
        value, note, guideline = change.value, before.reason, min(change.guideline, task.guideline_version)
    else:
        raise Refused(_("A label was not saved: “%(value)s” is not one of its choices.", value=change.value))
    blind = not labels.has_seen(project, person.key, item.step)
    labels.add(project, [Label(item, person.key, value, "page", blind, note, guideline)])
    assignments.take(project, person.key, [item.case])


def _save_points(project: Project, person: Rater, change: Points) -> None:
    dossier = dossiers.one(project, change.typed.case)
    if dossier is None:
        raise Refused(_("Key points were not saved: this project has no such case."))
    typed = _with_unseen(change, own_list(dossier, person.key))
    points: dict[str, KeyPoint] = {}
    for point in typed.points:
        if text := point.text.strip():
            same = points.get(text, replace(point, evidence=()))
            evidence = dict.fromkeys([*same.evidence, *(_placed(dossier, quote) for quote in point.evidence)])
            id = point_id(text, dossier.point_lists)
            points[text] = replace(same, id=id, text=text, evidence=tuple(evidence))
    cases.add_point_lists(project, [replace(typed, rater=person.key, points=[*points.values()])])
    assignments.take(project, person.key, [typed.case])


def _with_unseen(change: Points, stored: PointList | None) -> PointList:
    """The page's list, with what the person has written elsewhere since it was opened."""
    typed, known = change.typed, {text.strip() for text in change.known}
    if stored is None:
        return typed
    points = typed.points + [point for point in stored.points if point.text not in known]
    if typed.expected_answer != joined(typed.points):
        return replace(typed, points=points)
    written = stored.expected_answer.strip() not in {*known, joined(stored.points)}
    return replace(
        typed, points=points, expected_answer=stored.expected_answer if written else joined(points)
    )


def _placed(dossier: Dossier, quote: Quote) -> Quote:
    """The quote as it stands in its chunk's stored text. The page knows only how many letters precede it."""
    if quote.chunk not in dossier.chunks:
        return Quote(quote.text)
    text = dossier.chunks[quote.chunk].text or ""
    if quote.end is not None and text[quote.start : quote.end] == quote.text:
        return quote
    return placed(dossier.chunks[quote.chunk], quote.text, quote.start or 0)


def submit(project: Project, person: Rater, step: Step) -> None:
    """Make the person's work on this step count."""
    if step.answer is None:
        _search_before_refusing(project, open_step(project, person, step))
    with project.writing():
        sheet = open_step(project, person, step)
        if sheet.unanswered:
            raise Unfinished(_("There is more to answer. Some of it may be new since you opened the page."))
        blind = not labels.has_seen(project, person.key, step)
        labels.add(project, [_filled_in(sheet, item, blind) for item in sheet.to_fill])
        if sheet.points and sheet.points.state != "submitted":
            cases.add_point_lists(project, [replace(sheet.points, rater=person.key, state="submitted")])
        labels.add_submission(project, person.key, step)
        assignments.take(project, person.key, [step.case])


def _search_before_refusing(project: Project, sheet: Questionnaire) -> None:
    unanswerable = sheet.chosen.get(Item("answerable", sheet.step.case)) == "no"
    if unanswerable and pool.add_best_hits(project, sheet.dossier):
        raise Unfinished(
            _("Before you call it unanswerable, please grade what a search of the documents found.")
        )


def _filled_in(sheet: Questionnaire, item: Item, blind: bool) -> Label:
    note, guideline = (
        sheet.own[item].reason if item in sheet.own else "",
        sheet.tasks[item.task].guideline_version,
    )
    return Label(item, sheet.rater, sheet.values.get(item), "filled", blind, note, guideline)


def open_step(project: Project, person: Rater, step: Step) -> Questionnaire:
    dossier = dossiers.one(project, step.case)
    if dossier is None or step not in dossier.steps():
        raise Refused(_("This project has no such case or answer."))
    return Questionnaire(dossier, step, tasks.load(project), person.key)
