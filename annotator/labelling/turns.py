"""Which step a person does next."""

from collections.abc import Mapping

from annotator.labelling import pool
from annotator.labelling.saving import open_sheet
from annotator.labelling.sheet import Sheet, first_open
from annotator.model import Rater, Step
from annotator.store import Project, dossiers, seats, tasks
from annotator.tasks import Task

RECHECKED = 100  # cases at a time, which is all of a usual project


def next_sheet(project: Project, person: Rater, after: int | None = None) -> Sheet | None:
    """The rest of the case `after`, else their other open work, else a case that has a free seat."""
    # One transaction, so that two people who ask at once cannot take the same last seat.
    with project.writing():
        known_tasks, case = tasks.load(project), after
        _recheck(project, person, known_tasks)
        while case := case or seats.first_unfinished(project, person.key) or _take_seat(project, person):
            (dossier,) = dossiers.load(project, [case])
            if sheet := first_open(dossier, known_tasks, person.key):
                break
            seats.take(project, person.key, [case], done=True)
            case = None
        else:
            return None
    return _with_passages(project, person, sheet)


def _recheck(project: Project, person: Rater, known_tasks: Mapping[str, Task]) -> None:
    """Find which changed cases hold no new work for the person, so that their progress is true."""
    if changed := seats.reopened(project, person.key, RECHECKED):
        for dossier in dossiers.load(project, changed):
            done = first_open(dossier, known_tasks, person.key) is None
            seats.take(project, person.key, [dossier.case.key], done=done)


def _take_seat(project: Project, person: Rater) -> int | None:
    seats.release_idle(project)
    if case := seats.first_free(project, person.key):
        seats.take(project, person.key, [case])
    return case


def chosen_sheet(project: Project, person: Rater, step: Step) -> Sheet:
    """The step that a person asks for. An answer stays hidden until they have submitted the evidence."""
    sheet = open_sheet(project, person, step)
    evidence = Sheet(sheet.dossier, Step(step.case), sheet.tasks, person.key)
    if step.answer and evidence.is_open and not evidence.was_submitted:
        sheet = evidence
    return _with_passages(project, person, sheet)


def _with_passages(project: Project, person: Rater, sheet: Sheet) -> Sheet:
    """A case that has no run starts from the best search hits."""
    dossier = sheet.dossier
    begun = dossier.answers or any(label.origin == "page" for label in dossier.labels)
    if not begun and pool.add_best_hits(project, dossier):
        return open_sheet(project, person, sheet.step)
    return sheet
