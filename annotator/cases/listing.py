"""The list of cases, each with how far it has come."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.labelling import workload
from annotator.labelling.questionnaire import first_open
from annotator.language import N_
from annotator.model.gold import Gold, case_state, final_gold
from annotator.model.records import Case, Dossier, Item, Rater, Step
from annotator.model.tasks import Task
from annotator.store import Project, cases, dossiers, tasks

STATES = {
    "labelled": N_("Labelled"),
    "begun": N_("Partly labelled"),
    "imported": N_("Gold from a file only"),
    "no_gold": N_("No gold yet"),
    "disputed": N_("Disputed"),
    "waiting": N_("Waits for review"),
    "retired": N_("Retired"),
}
_BATCH = 101


class CaseProgress(NamedTuple):
    case: Case
    state: str
    people: set[int]  # who has submitted some of it
    own: str | None  # the viewer's part: "begun" or "done"


def states_for(viewer: Rater) -> dict[str, str]:
    """An expert who saw “Disputed” could change labels until it went away, and seem to agree blind."""
    return {name: text for name, text in STATES.items() if viewer.lead or name not in ("disputed", "retired")}


def state_of(dossier: Dossier, gold: Gold, unanswered: list[Item], viewer: Rater) -> str:
    state = "retired" if dossier.case.retired else case_state(dossier, gold)
    if state in ("retired", "waiting") or (state == "disputed" and viewer.lead):
        return state
    if _people(dossier):
        return "begun" if unanswered else "labelled"
    return "no_gold" if state == "no_gold" else "imported"


def as_seen_by(dossier: Dossier, viewer: Rater) -> Case:
    """A slice such as `no-answer` gives the answer away, so an expert sees slices only after labelling."""
    case = dossier.case
    return (
        case
        if viewer.lead or (viewer.key, Step(case.key)) in dossier.submissions
        else replace(case, slices=[])
    )


def listed(
    project: Project,
    viewer: Rater,
    *,
    text: str = "",
    slice: str = "",
    state: str = "",
    person: int | None = None,
) -> Iterator[CaseProgress]:
    """The cases that match. They are read a few at a time, so a first page costs the same in any project."""
    known_tasks, words = tasks.load(project), text.casefold().split()
    keys = [
        case.key
        for case in cases.load(project)
        if case.retired == (state == "retired" and bool(viewer.lead))
        and (not slice or slice in case.slices)
        and all(word in f"{case.id} {case.question}".casefold() for word in words)
    ]
    for start in range(0, len(keys), _BATCH):
        for dossier in dossiers.load(project, keys[start : start + _BATCH]):
            case, people = as_seen_by(dossier, viewer), _people(dossier)
            if (person is None or person in people) and (not slice or slice in case.slices):
                gold = final_gold(dossier, known_tasks)
                its_state = state_of(dossier, gold, workload.unanswered(dossier, known_tasks, gold), viewer)
                if state in ("", its_state):
                    yield CaseProgress(case, its_state, people, _own_part(dossier, known_tasks, viewer))


def _people(dossier: Dossier) -> set[int]:
    imported = {label.rater for label in dossier.labels if label.origin == "imported"}
    return imported | {rater for rater, _step in dossier.submissions}


def _own_part(dossier: Dossier, known_tasks: Mapping[str, Task], viewer: Rater) -> str | None:
    if viewer.key in _people(dossier) or any(label.rater == viewer.key for label in dossier.labels):
        return "begun" if first_open(dossier, known_tasks, viewer.key) else "done"
    return None
