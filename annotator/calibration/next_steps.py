"""What a team can do to give a judge more of the work, the most useful first."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from annotator.calibration import advice
from annotator.calibration.judge_agreement import JudgeRow
from annotator.calibration.reporting import Report
from annotator.language import _, ngettext, translate
from annotator.model.records import Rater
from annotator.model.tasks import Task

MOST_SHOWN = 3
PANEL_SIZE = 3
WORTH_A_JOB = 0.05  # the share of missing labels that matters to a judge which has a rule
WORTH_A_PANEL = 0.1  # the share that a panel must add, since it costs a request for each member

# In order of use. Each kind leads to one page.
StepKind = Literal[
    "version", "guideline", "baseline", "disputes", "run", "import", "panel", "people", "mistakes", "label"
]
_ORDER: tuple[str, ...] = get_args(StepKind)


class NextStep(NamedTuple):
    kind: StepKind
    text: str
    task: Task
    slice: str | None = None
    members: Sequence[Rater] = ()  # of the panel that is suggested


def for_judge(report: Report, judge: Rater) -> list[NextStep]:
    """At most one step of a kind, for the task that leaves the most to people."""

    def left_to_people(row: JudgeRow) -> int:
        alone = report.alone(judge, row.task)
        return alone.items - alone.taken

    first: dict[str, NextStep] = {}
    for row in sorted(report.asked_rows(judge), key=left_to_people, reverse=True):
        for step in for_row(report, row):
            first.setdefault(step.kind, step)
    return [first[kind] for kind in _ORDER if kind in first][:MOST_SHOWN]


def for_row(report: Report, row: JudgeRow) -> list[NextStep]:
    steps = [*_about_people(report, row), *_about_the_baseline(report, row)]
    if row.mixed:
        steps.append(NextStep("version", advice.ground(row), row.task))
    elif row.verdict != "trusted" or report.alone(row.judge, row.task).share < 1:
        steps += [*_open_items(report, row), *_a_panel(report, row), *_the_judge_or_the_gold(report, row)]
    return sorted(steps, key=lambda step: _ORDER.index(step.kind))


def _about_people(report: Report, row: JudgeRow) -> Iterator[NextStep]:
    expert, people = report.second_expert(row), report.people_beside(row)
    task = advice.titles([row.task])
    if expert and expert.people_miss_limit:
        text = _("On %(task)s, people miss the limit themselves. Work on the guideline first.", task=task)
        yield NextStep("guideline", text, row.task, row.slice)
    elif people and people.guideline_needs_work:
        text = _("People disagree on %(tasks)s. Work on the guideline before blaming a judge.", tasks=task)
        yield NextStep("guideline", text, row.task, row.slice)
    if not row.slice:
        for weak in report.weak_slices(row.task):
            if len(report.slices[weak.slice or ""]) < len(report.cases):
                yield NextStep("people", advice.weak_slice_words(weak), row.task, weak.slice)


def _about_the_baseline(report: Report, row: JudgeRow) -> Iterator[NextStep]:
    if row.slice or not report.baseline or report.beats_baseline(row) is not False:
        return
    own, floor = (report.alone(judge, row.task).share for judge in (row.judge, report.baseline))
    task = advice.titles([row.task])
    if floor and floor >= own:
        text = _("On %(task)s, use the baseline: it can take as much, and costs nothing.", task=task)
        yield NextStep("baseline", text, row.task)
    elif not own and row.verdict != "trusted":
        text = _("On %(task)s, it does no better than the baseline. Try another prompt or model.", task=task)
        yield NextStep("baseline", text, row.task)


def _open_items(report: Report, row: JudgeRow) -> Iterator[NextStep]:
    task = advice.titles([row.task])
    # Against clear errors, settling a few disputes changes nothing.
    if row.disputed and row.verdict != "needs_review":
        text = ngettext(
            "Settle %(num)d dispute on %(task)s.",
            "Settle %(num)d disputes on %(task)s.",
            row.disputed,
            task=task,
        )
        yield NextStep("disputes", text, row.task, row.slice)
    if row.judge.key in report.panels or row.task not in report.asked_tasks(row.judge):
        return
    is_ours = (row.judge.key, row.task.name) in report.versions
    # The baseline would give the same reply again.
    missing = row.not_judged + (0 if row.judge == report.baseline else report.failed_requests(row))
    if missing < WORTH_A_JOB * row.items and report.alone(row.judge, row.task).taken:
        return
    if missing and is_ours:
        text = ngettext(
            "Run it on the %(num)d item of %(task)s that has gold and no label.",
            "Run it on the %(num)d items of %(task)s that have gold and no label.",
            missing,
            task=task,
        )
        yield NextStep("run", text, row.task)
    elif missing:
        text = ngettext(
            "Import its label for %(num)d more item of %(task)s that has gold.",
            "Import its labels for %(num)d more items of %(task)s that have gold.",
            missing,
            task=task,
        )
        yield NextStep("import", text, row.task)


def _a_panel(report: Report, row: JudgeRow) -> Iterator[NextStep]:
    """Only one panel is tried, since the best of many would be flattered by having been picked."""
    own = report.alone(row.judge, row.task).share
    if row.slice or row.judge.key in report.panels or own > 1 - WORTH_A_PANEL:
        return
    ranked = (each.judge for each in report.ranking(row.task) if each.items and not each.mixed)
    others = [
        judge
        for judge in ranked
        if judge not in (row.judge, report.baseline) and judge.key not in report.panels
    ]
    members = [row.judge, *others[: PANEL_SIZE - 1]]
    if not others or any(set(members) == set(each) for each in report.panels.values()):
        return
    if (share := report.as_panel(members, row.task).share) >= own + WORTH_A_PANEL:
        text = _(
            "Together with %(judges)s it could take %(share)s of %(task)s.",
            judges=advice.listed([judge.name for judge in members[1:]]),
            share=advice.percent(share),
            task=advice.titles([row.task]),
        )
        yield NextStep("panel", text, row.task, members=members)


def _the_judge_or_the_gold(report: Report, row: JudgeRow) -> Iterator[NextStep]:
    title = translate(row.task.title)
    if row.not_judged + row.no_verdict > row.items:
        return  # most gold has no label from it, and more gold would not help
    if needed := advice.gold_needed(row):
        yield from (NextStep("label", f"{title}{_(': ')}{text}", row.task, row.slice) for text in needed)
    elif row.errors and (row.verdict != "trusted" or advice.alarming_slices(report, row)):
        text = ngettext(
            "Improve the judge from its %(num)d mistake on %(task)s.",
            "Improve the judge from its %(num)d mistakes on %(task)s.",
            row.errors,
            task=advice.titles([row.task]),
        )
        yield NextStep("mistakes", text, row.task, row.slice)
