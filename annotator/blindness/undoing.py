"""Undoing an import cannot take a judge's errors out of its verdict.

Where an error that somebody has seen would vanish, the judge counts as tuned on every case that was labelled
for that task, the test split included. Its verdict then comes from cases that are labelled later.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from annotator.blindness import totals
from annotator.model.gold import blind_gold, judge_values
from annotator.model.items import related_tasks
from annotator.model.records import Item
from annotator.model.tasks import PASS
from annotator.store import Project, exposures, former_exposures, judges, raters, tasks


@contextmanager
def keeping_errors(project: Project) -> Iterator[list[tuple[str, str]]]:
    """Put it around an undo. Afterwards the list holds each judge and task that now counts as tuned."""
    tuned: list[tuple[str, str]] = []
    before = _seen_errors(project)
    labelled = {
        task: former_exposures.case_digests(project, judges.labelled_cases(project, related_tasks(task)))
        for task in {item.task for _judge, item in before}
    }
    yield tuned
    if before:
        tuned += sorted({(judge, item.task) for judge, item in before - _seen_errors(project)})
    for judge, task in tuned:
        former_exposures.add_tuning(project, judge, task, labelled[task].values())


def _seen_errors(project: Project) -> set[tuple[str, Item]]:
    """By judge's name, where it gave no label or the wrong one on a step on which a judge was seen."""
    if not exposures.cases_with_judge_seen(project):
        return set()
    known, thresholds, names = tasks.load(project), raters.thresholds(project), raters.load(project)
    errors = set()
    for dossier in totals.for_verdicts(project):
        seen = {exposure.step for exposure in dossier.exposures if exposure.judge}
        gold = blind_gold(dossier, known).values if seen else {}
        for judge, values in judge_values(dossier, thresholds).items():
            for item in values.keys() & gold.keys():
                task, value = known[item.task], values[item]
                passes = None if value is None else value == PASS or task.passes(value)
                if item.step in seen and passes != task.passes(gold[item]):
                    errors.add((names[judge].name, item))
    return errors
