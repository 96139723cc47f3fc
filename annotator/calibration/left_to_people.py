"""The items of a judged run that lie outside the judge's rule, and so are left to people."""

from dataclasses import dataclass, field

from annotator.blindness import totals
from annotator.calibration.reporting import Report
from annotator.calibration.values import CaseValues, Scope
from annotator.model.items import items_of
from annotator.model.records import Dossier, Item, Rater, Run
from annotator.model.rules import NOTHING
from annotator.model.tasks import EVIDENCE_LEVELS, Task
from annotator.store import Project, dossiers, runs


@dataclass
class TaskQueue:
    task: Task
    alone: int = 0  # the judge decides these
    labelled: int = 0  # outside the rule, and people have answered
    waiting: int = 0  # outside the rule, and already asked of people
    new: list[Item] = field(default_factory=list)  # outside the rule, and not asked yet


def of_run(project: Project, report: Report, run: Run) -> dict[Rater, list[TaskQueue]]:
    """For each judge that labelled the run and has a rule, a queue for each task that it labelled there."""
    loaded = dossiers.load(project, runs.answered_cases(project, run.key), runs=[run.key], whole_pool=True)
    scope = Scope(run.key)
    cases = [
        CaseValues(each, report.tasks, report.thresholds, scope)
        for each in totals.with_judges(project, loaded)
    ]
    spoken = {
        (judge, item.task)
        for case in cases
        for judge, given in case.latest_labels.items()
        for item in case.in_run(given)
    }
    found = {}
    for judge in report.judged_tasks:
        tasks = [task for task in report.asked_tasks(judge) if (judge.key, task.name) in spoken]
        if any(report.alone(judge, task).rule != NOTHING for task in tasks):
            found[judge] = [_queue(report, cases, judge, task) for task in tasks]
    return found


def _queue(report: Report, cases: list[CaseValues], judge: Rater, task: Task) -> TaskQueue:
    queue, rule = TaskQueue(task), report.alone(judge, task).rule
    for case in cases:
        given, gold = case.judge_labels(judge.key, task.name), case.final_gold
        for item in dict.fromkeys([*case.in_run(given), *_answer_items(case, task)]):
            if item in given and rule.decides(task, given[item], case.whole.case.slices):
                queue.alone += 1
            elif item in gold.values or gold.was_given(item) or item.claim in gold.not_factual:
                queue.labelled += 1
            elif _is_asked(case.whole, item):
                queue.waiting += 1
            else:
                queue.new.append(item)
    return queue


def _answer_items(case: CaseValues, task: Task) -> list[Item]:
    """The task's items in the run's answer. Those that the judge skipped go to people too."""
    return (
        [] if task.level in EVIDENCE_LEVELS else list(case.in_run(dict.fromkeys(items_of(case.whole, task))))
    )


def _is_asked(dossier: Dossier, item: Item) -> bool:
    in_pool = item.answer is None and item.source in dossier.pool
    return in_pool or any(ask.covers(item) for ask in dossier.asks)
