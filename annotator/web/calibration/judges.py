"""What one judge may do alone, all judges ranked, and two compared."""

from flask import render_template

from annotator.calibration import Report, next_steps
from annotator.calibration.comparison import JudgeComparison
from annotator.calibration.score_thresholds import scored_tasks
from annotator.model.records import Rater
from annotator.portable import packing
from annotator.store import raters
from annotator.web.access import project
from annotator.web.calibration import arguments
from annotator.web.calibration.people import show_people


def chosen_judge(report: Report) -> Rater | None:
    """The newest, unless another is named. That one may have judged nothing yet."""
    known = [rater for rater in raters.load(project()).values() if rater.kind == "judge"]
    newest = max(report.judged_tasks, key=lambda judge: (judge != report.baseline, judge.key), default=None)
    return arguments.named_judge(known, "b") or arguments.named_judge(known) or newest


def index() -> str:
    report = arguments.report()
    judge = chosen_judge(report)
    if judge is None:
        return show_people(report)
    if task := arguments.named_task(report.judged_tasks.get(judge, [])):
        row = report.row(judge, task, arguments.named_slice(report))
        return render_template("calibration/task.html", report=report, row=row)
    rows = report.asked_rows(judge)
    return render_template(
        "calibration/index.html",
        report=report,
        judge=judge,
        scope=arguments.scope(),
        rows=rows,
        portable=bool(rows and packing.runnable(project(), judge.name)),
        steps=next_steps.for_judge(report, judge),
        scored=scored_tasks(report).get(judge, []),
    )


def ranking() -> str:
    report = arguments.report()
    judged = {task.name for each in report.judged_tasks.values() for task in each}
    spoken = [task for task in report.tasks.values() if task.name in judged]
    task = arguments.named_task(spoken) or next(iter(spoken), None)
    rows = report.ranking(task, arguments.named_slice(report)) if task else []
    return render_template("calibration/ranking.html", report=report, spoken=spoken, task=task, rows=rows)


def compare() -> str:
    report = arguments.report()
    second = chosen_judge(report)
    first = arguments.named_judge(report.raters.values(), "a") or (second and report.rival(second))
    compared = comparisons(report, first, second)
    return render_template("calibration/compare.html", report=report, first=first, second=second, **compared)


def comparisons(
    report: Report, first: Rater | None, second: Rater | None
) -> dict[str, list[JudgeComparison]]:
    """For each task that the two share: on blind gold, and on the cases that one of them was tuned on."""
    found, tuned = [], []
    if first and second and first != second:
        by_second = report.judged_tasks.get(second, [])
        shared = [row.task for row in report.task_rows(first) if row.task in by_second]
        name = arguments.named_slice(report)
        found = [report.compare(first, second, task, name) for task in shared]
        tuned = [report.compare(first, second, task, name, "tuned") for task in shared]
    return {"found": [each for each in found if each.items], "tuned": [each for each in tuned if each.items]}
