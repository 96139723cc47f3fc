"""Writing a case, and correcting one."""

import re
from collections.abc import Collection, Iterable
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import _
from annotator.model.key_points import working_list
from annotator.model.records import Case, Dossier, Turn, text_hash
from annotator.store import Project, cases, dossiers, retiring


class Wording(NamedTuple):
    """What a case asks. No two cases in use have the same."""

    question: str
    asker: str | None
    history: list[Turn]

    @classmethod
    def of(cls, case: Case) -> "Wording":
        return cls(case.question, case.asker, case.history)


def write(project: Project, wording: Wording, slices: Iterable[str], source: str) -> int:
    """Add a case that has no run, and give its key."""
    with project.writing():
        _check_is_new(project, wording)
        key = cases.next_key(project)
        id, spelled = (
            f"q-{text_hash(f'{key} {wording.question}')[:8]}",
            cases.SliceSpellings(project).of(slices),
        )
        cases.save(
            project, [Case(key, id, wording.question, spelled, source, wording.asker, {}, wording.history)]
        )
    return key


def has_labels(dossier: Dossier) -> bool:
    return bool(dossier.labels or dossier.rulings or dossier.point_lists)


def reword(project: Project, key: int, was: str, wording: Wording, meaning_changed: bool | None) -> int:
    """Correct a case, and give the key that it has now. `was` is the `revision` that the lead saw.

    If the meaning changed, the labels belong to another question. They stay with the old case, which is
    retired, and a copy under the same id is asked again.
    """
    with project.writing():
        (dossier,) = dossiers.load(project, [key])
        old = dossier.case
        if wording == Wording.of(old):
            return key
        if was != revision(old) or old.retired:
            raise Refused(_("Someone has just changed this case. Reload the page."))
        _check_is_new(project, wording)
        corrected = replace(old, **wording._asdict())
        if has_labels(dossier) and meaning_changed is None:
            raise Refused(_("This case has labels. Say whether its meaning has changed."))
        if not (has_labels(dossier) and meaning_changed):
            cases.save(project, [corrected])
            return key
        return _ask_again(project, dossier, replace(corrected, key=cases.next_key(project)))


def _ask_again(project: Project, old: Dossier, new: Case) -> int:
    taken = {case.id for case in cases.load(project)}
    spare_id = next(id for n in count(1) if (id := f"{new.id}~{n}") not in taken)
    retiring.rename_case(project, old.case.key, spare_id)
    retiring.retire_cases(project, [old.case.key], True)
    cases.save(project, [new])
    retiring.copy_material(project, old.case.key, new.key)
    if not (points := working_list(old)).is_empty:
        cases.add_point_lists(project, [replace(points, case=new.key, state="suggested")])
    return new.key


def revision(case: Case) -> str:
    return text_hash(repr(Wording.of(case)))


def _check_is_new(project: Project, wording: Wording) -> None:
    for case in cases.load(project):
        if Wording.of(case) == wording and not case.retired:
            raise Refused(_("The case “%(id)s” asks this already.", id=case.id))


def save_slices(project: Project, key: int, slices: Iterable[str]) -> None:
    with project.writing():
        (dossier,) = dossiers.load(project, [key])
        cases.save(project, [replace(dossier.case, slices=cases.SliceSpellings(project).of(slices))])


def add_slices(project: Project, keys: Collection[int], slices: Collection[str]) -> int:
    """Put the cases into these slices too. Say how many gained one."""
    with project.writing():
        spellings, chosen = (
            cases.SliceSpellings(project),
            (case for case in cases.load(project) if case.key in keys),
        )
        changed = [
            replace(case, slices=new)
            for case in chosen
            if (new := spellings.of([*case.slices, *slices])) != case.slices
        ]
        cases.save(project, changed)
    return len(changed)


def split_slices(typed: str) -> list[str]:
    return [name for name in map(str.strip, re.split("[,，;；、]", typed)) if name]
