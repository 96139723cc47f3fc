"""Scoring a judge that was asked again, and its error rates over time.

A recheck is held against the judge as it was when last confirmed, so a bad judge cannot pass its second one.
Both sides are scored on today's gold.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from annotator.blindness import totals
from annotator.calibration import limits
from annotator.calibration.judges import JudgeRow, tally
from annotator.calibration.reporting import Report, report
from annotator.calibration.values import CaseValues, Scope
from annotator.judging import drift
from annotator.judging.drift import CaseChanges
from annotator.language import _
from annotator.model.records import Item, Rater
from annotator.model.tasks import Task
from annotator.stats.intervals import Rate
from annotator.store import Project, checks, dossiers, jobs, raters, rechecks, runs
from annotator.store.rechecks import ErrorCount, JudgeFigures, Recheck, RecheckResult


class Measurement(NamedTuple):
    """A judge's two error rates at one time."""

    at: str
    name: str
    false_pass: ErrorCount
    false_fail: ErrorCount
    failed: bool = False


def scored(project: Project) -> list[Recheck]:
    """All rechecks that are done, oldest first. Any that has no result yet gets it now."""
    known, as_of = rechecks.load(project), cache(lambda until: report(project, until=until))
    for recheck in known:
        if recheck.is_done and recheck.result is None:
            own = [each for each in known if (each.rater, each.task) == (recheck.rater, recheck.task)]
            confirmed = max((each.key for each in own if each.confirmed), default=0)
            first = next(each for each in own if each.key > confirmed)
            rechecks.save_result(
                project, recheck, _score(project, recheck, as_of(first.last_label), as_of(None))
            )
    return [recheck for recheck in rechecks.load(project) if recheck.result]


def _score(project: Project, recheck: Recheck, before: Report, after: Report) -> RecheckResult:
    judge, task = after.raters[recheck.rater], after.tasks[recheck.task]
    result = RecheckResult(figures(before, judge, task), figures(after, judge, task), [])
    changes = _against_gold(before, after, judge, task) or _against_itself(project, recheck, task)
    return replace(result, failures=drift.failures(changes, lost_rule=result.lost_rule))


def _against_gold(before: Report, after: Report, judge: Rater, task: Task) -> CaseChanges | None:
    """None if the judge had no label on gold before."""
    earlier: dict[Item, str | None] = {}
    for case in before.cases:
        earlier |= case.judges.get(judge.key, {})
    lenient, strict, silent = Counter[int](), Counter[int](), Counter[int]()
    for case in after.cases:
        for item, now in case.judges.get(judge.key, {}).items():
            if item.task == task.name and item in earlier and (gold := case.blind.get(item)):
                then = earlier[item]
                silent[case.key] += (now is None) - (then is None)
                moved = task.passes(now) - task.passes(then) if now and then else 0
                if task.passes(gold):
                    strict[case.key] -= moved
                else:
                    lenient[case.key] += moved
    return CaseChanges(*(list(each.values()) for each in (lenient, strict, silent))) if silent else None


def _against_itself(project: Project, recheck: Recheck, task: Task) -> CaseChanges:
    """Without gold, a judge that moves one way from its own labels has still changed."""
    moved = Counter[int]()
    for outcome in jobs.outcomes(project, recheck.job):
        if outcome.value and outcome.earlier:
            moved[outcome.item.case] += task.passes(outcome.value) - task.passes(outcome.earlier)
    return CaseChanges(list(moved.values()), [-change for change in moved.values()])


def figures(found: Report, judge: Rater, task: Task) -> JudgeFigures:
    row = found.row(judge, task)
    errors = _count(row.false_pass), _count(row.false_fail)
    return JudgeFigures(row.verdict, found.alone(judge, task).share, row.cases, *errors, row.no_verdict)


def _count(rate: Rate) -> ErrorCount:
    return ErrorCount(round(rate.events), round(rate.total))


def describe(result: RecheckResult) -> list[str]:
    """The conclusion, then what changed."""
    before, after = result.before, result.after
    failures = {
        "lost_rule": _("It has lost its rule, and may decide nothing alone."),
        "more_lenient": _("It has clearly turned more lenient."),
        "stricter": _("It has clearly turned stricter."),
    }
    if result.failures:
        lines = [" ".join(failures[failure] for failure in result.failures)]
    elif result.lost_rule:
        lines = [
            _("It was at the edge of its limit, and now has no rule. That may be chance: label more cases.")
        ]
    elif before.cases:
        lines = [_("Confirmed: it is not clearly worse than before.")]
    else:
        lines = [_("It had no earlier labels on gold to be held against.")]
    if not after.cases:
        return lines
    verdicts = {
        "trusted": _("Trusted"),
        "needs_review": _("Needs review"),
        "not_enough_data": _("Not enough data"),
    }
    changes = {
        _("False passes"): [_of(each.false_pass) for each in (before, after)],
        _("False fails"): [_of(each.false_fail) for each in (before, after)],
        _("Verdict"): [verdicts[each.verdict] for each in (before, after)],
        _("May decide alone"): [f"{each.share:.0%}" for each in (before, after)],
    }
    if before.without_label or after.without_label:
        changes[_("Without a label")] = [str(each.without_label) for each in (before, after)]
    return lines + [f"{name}: {' → '.join(dict.fromkeys(pair))}" for name, pair in changes.items()]


def _of(count: ErrorCount) -> str:
    return _("%(errors)d of %(total)d", errors=count.errors, total=count.of)


def over_time(project: Project, found: Report, judge: Rater, task: Task, first_at: str) -> list[Measurement]:
    """The first calibration, each recheck, and each check of a run or a log, oldest first."""
    points = list(_on_checks(project, found, judge, task))
    own = [each for each in scored(project) if (each.rater, each.task) == (judge.key, task.name)]
    first = own[0].result.before if own and own[0].result else figures(found, judge, task)
    points.insert(0, Measurement(first_at, _("Calibration"), first.false_pass, first.false_fail))
    for recheck in own:
        if after := recheck.result and recheck.result.after:
            name, failed = _("Recheck"), not recheck.passed
            points.append(Measurement(recheck.at, name, after.false_pass, after.false_fail, failed))
    return sorted((each for each in points if each.false_pass.of or each.false_fail.of), key=lambda p: p.at)


def _on_checks(project: Project, found: Report, judge: Rater, task: Task) -> Iterator[Measurement]:
    cuts, limit = raters.thresholds(project), limits.limit_for(found.limits, task.name, None)
    counts = found.exclusions_for(task, judge).counts
    for run in runs.load(project).values():
        if keys := {
            case for check in checks.of_run(project, run.key) for case in check.cases if counts(case)
        }:
            loaded = totals.with_judges(project, dossiers.load(project, keys, runs=[run.key]))
            cases = [CaseValues(each, found.tasks, cuts, Scope(run.key)) for each in loaded]
            row = JudgeRow(judge, task, None, limit, tally(cases, judge.key, {task.name: task})[task.name])
            name, failed = _("Check of %(run)s", run=run.name), row.verdict == "needs_review"
            yield Measurement(run.at, name, _count(row.false_pass), _count(row.false_fail), failed)
