"""Which step a person does next."""

from collections.abc import Mapping

from annotator.labelling import pool, workload
from annotator.labelling.questionnaire import Questionnaire, first_open
from annotator.labelling.saving import open_step
from annotator.model.records import Ask, Rater, Step
from annotator.model.tasks import Task
from annotator.store import Project, asks, assignments, dossiers, retiring, tasks

RECHECKED = 100  # cases at a time, which is all of a usual project


def next_step_for(project: Project, person: Rater, after: int | None = None) -> Questionnaire | None:
    """A check comes first. Then the rest of the case `after`, the person's other work, and a new case."""
    # One transaction, so that two people who ask at once cannot both get a case's last place.
    with project.writing():
        known_tasks = tasks.load(project)
        _recheck(project, person, known_tasks)
        found = (
            _first_ask(project, person, known_tasks)
            or _own_case(project, person, known_tasks, after)
            or _abandoned_work(project, person, known_tasks)
        )
    return found and _with_passages(project, person, found)


def _first_ask(project: Project, person: Rater, known_tasks: Mapping[str, Task]) -> Questionnaire | None:
    for step, holder in asks.waiting(project, person.key):
        (dossier,) = dossiers.load(project, [step.case])
        found = Questionnaire(dossier, step, known_tasks, person.key, only_first=True)
        if found.is_open:
            asks.take(project, person.key, step)
            return found
        if not (holder and Questionnaire(dossier, step, known_tasks, holder, only_first=True).is_open):
            asks.finish(project, step)
    return None


def _abandoned_work(project: Project, person: Rater, known_tasks: Mapping[str, Task]) -> Questionnaire | None:
    """What is new in cases whose people have left, or whose labels came from a file, goes to one person."""
    while keys := assignments.take_abandoned(project, RECHECKED):
        for dossier in dossiers.load(project, keys):
            left = workload.unanswered(dossier, known_tasks)
            steps = (item.step for item in left if not workload.goes_first(dossier, item))
            asks.add(project, [Ask(step, first=True) for step in dict.fromkeys(steps)])
        if found := _first_ask(project, person, known_tasks):
            return found
    return None


def _own_case(
    project: Project, person: Rater, known_tasks: Mapping[str, Task], after: int | None
) -> Questionnaire | None:
    case = after if after and assignments.holds(project, person.key, after) else None
    while case := case or assignments.first_unfinished(project, person.key) or _assign_case(project, person):
        (dossier,) = dossiers.load(project, [case])
        is_in_use = not dossier.case.retired and not retiring.is_unusable(project, case)
        if is_in_use and (found := first_open(dossier, known_tasks, person.key)):
            return found
        assignments.take(project, person.key, [case], done=True)
        case = None
    return None


def _recheck(project: Project, person: Rater, known_tasks: Mapping[str, Task]) -> None:
    """Find which changed cases hold no new work for the person, so that their progress is true."""
    if changed := assignments.reopened(project, person.key, RECHECKED):
        for dossier in dossiers.load(project, changed):
            done = first_open(dossier, known_tasks, person.key) is None
            assignments.take(project, person.key, [dossier.case.key], done=done)


def _assign_case(project: Project, person: Rater) -> int | None:
    assignments.release_idle(project, assignments.IDLE_SECONDS)
    if case := assignments.first_free(project, person.key):
        assignments.take(project, person.key, [case])
    return case


def chosen_step(project: Project, person: Rater, step: Step) -> Questionnaire:
    """The step that a person asks for. An answer stays hidden until they have submitted the evidence."""
    chosen = open_step(project, person, step)
    evidence = Questionnaire(chosen.dossier, Step(step.case), chosen.tasks, person.key)
    if (
        step.answer
        and not chosen.only_first
        and evidence.asks
        and evidence.is_open
        and not evidence.was_submitted
    ):
        chosen = evidence
    return _with_passages(project, person, chosen)


def _with_passages(project: Project, person: Rater, questionnaire: Questionnaire) -> Questionnaire:
    """A case that has no run starts from the best search hits."""
    dossier = questionnaire.dossier
    begun = dossier.answers or any(label.origin == "page" for label in dossier.labels)
    if not begun and pool.add_best_hits(project, dossier):
        return open_step(project, person, questionnaire.step)
    return questionnaire
