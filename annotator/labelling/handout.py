"""Which step a person does next."""

from collections.abc import Mapping

from annotator.labelling import pool
from annotator.labelling.questionnaire import Questionnaire, first_open
from annotator.labelling.saving import open_step
from annotator.model.records import Rater, Step
from annotator.model.tasks import Task
from annotator.store import Project, assignments, dossiers, tasks

RECHECKED = 100  # cases at a time, which is all of a usual project


def next_step_for(project: Project, person: Rater, after: int | None = None) -> Questionnaire | None:
    """The rest of the case `after`, else their other open work, else a case that has a free seat."""
    # One transaction, so that two people who ask at once cannot take the same last seat.
    with project.writing():
        known_tasks, case = tasks.load(project), after
        _recheck(project, person, known_tasks)
        while (
            case := case or assignments.first_unfinished(project, person.key) or _assign_case(project, person)
        ):
            (dossier,) = dossiers.load(project, [case])
            if sheet := first_open(dossier, known_tasks, person.key):
                break
            assignments.take(project, person.key, [case], done=True)
            case = None
        else:
            return None
    return _with_passages(project, person, sheet)


def _recheck(project: Project, person: Rater, known_tasks: Mapping[str, Task]) -> None:
    """Find which changed cases hold no new work for the person, so that their progress is true."""
    if changed := assignments.reopened(project, person.key, RECHECKED):
        for dossier in dossiers.load(project, changed):
            done = first_open(dossier, known_tasks, person.key) is None
            assignments.take(project, person.key, [dossier.case.key], done=done)


def _assign_case(project: Project, person: Rater) -> int | None:
    assignments.release_idle(project)
    if case := assignments.first_free(project, person.key):
        assignments.take(project, person.key, [case])
    return case


def chosen_step(project: Project, person: Rater, step: Step) -> Questionnaire:
    """The step that a person asks for. An answer stays hidden until they have submitted the evidence."""
    sheet = open_step(project, person, step)
    evidence = Questionnaire(sheet.dossier, Step(step.case), sheet.tasks, person.key)
    if step.answer and evidence.is_open and not evidence.was_submitted:
        sheet = evidence
    return _with_passages(project, person, sheet)


def _with_passages(project: Project, person: Rater, sheet: Questionnaire) -> Questionnaire:
    """A case that has no run starts from the best search hits."""
    dossier = sheet.dossier
    begun = dossier.answers or any(label.origin == "page" for label in dossier.labels)
    if not begun and pool.add_best_hits(project, dossier):
        return open_step(project, person, sheet.step)
    return sheet
