"""Scoring a judge that was asked again, and its error rates over time.

A recheck is held against the judge as it was when last confirmed, so a bad judge cannot pass its second one.
Both sides are scored on today's gold.
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from annotator.blindness import totals
from annotator.calibration import limits
from annotator.calibration.advice import VERDICTS, percent
from annotator.calibration.judge_agreement import JudgeRow, tally
from annotator.calibration.reporting import Report, report
from annotator.calibration.values import CaseValues, Scope
from annotator.judging import drift
from annotator.judging.drift import CaseChanges
from annotator.language import _, translate
from annotator.model.records import Dossier, Item, Rater, Run
from annotator.model.tasks import Task
from annotator.stats.intervals import Rate
from annotator.store import Project, checks, dossiers, jobs, judge_files, rechecks, runs
from annotator.store.rechecks import ErrorCount, JudgeFigures, Recheck, RecheckFailure, RecheckResult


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
            since = _since_confirmed(known, recheck)
            first = next(each for each in since if each.rater == recheck.rater)
            before, after = as_of(first.last_label), as_of(None)
            members = {member.key for member in after.panels.get(recheck.rater, ())}
            is_partial = not members <= {each.rater for each in since if each.is_done}
            rechecks.save_result(project, recheck, _score(project, recheck, before, after, is_partial))
    return [recheck for recheck in rechecks.load(project) if recheck.result]


def _since_confirmed(known: list[Recheck], recheck: Recheck) -> list[Recheck]:
    """Every judge's rechecks of this task since this judge was last confirmed."""
    on_task = [each for each in known if each.task == recheck.task]
    last = max((each.job for each in on_task if each.rater == recheck.rater and each.confirmed), default=0)
    return [each for each in on_task if each.job > last]


def _score(
    project: Project, recheck: Recheck, before: Report, after: Report, is_partial: bool
) -> RecheckResult:
    judge, task = after.raters[recheck.rater], after.tasks[recheck.task]
    result = RecheckResult(figures(before, judge, task), figures(after, judge, task), [], is_partial)
    changes = _against_gold(before, after, judge, task) or _against_itself(project, recheck, task)
    failures = drift.failures(changes, lost_rule=result.lost_rule)
    return replace(result, failures=failures or _against_its_file(project, after.row(judge, task)))


def _against_its_file(project: Project, row: JudgeRow) -> list[RecheckFailure]:
    """An imported judge may have no earlier labels here, but its file says whether it kept to its limit."""
    brought = judge_files.load(project).get((row.judge.key, row.task.name))
    if not brought or brought.figures.verdict != "trusted":
        return []
    rates: dict[RecheckFailure, Rate] = {"more_lenient": row.false_pass, "stricter": row.false_fail}
    return [failure for failure, rate in rates.items() if (rate.lower_bound or 0) > brought.limit]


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
        "fewer_labels": _("It gives clearly fewer labels than before."),
    }
    if result.failures:
        lines = [" ".join(failures[failure] for failure in result.failures)]
    elif result.lost_rule:
        lines = [
            _("It was at the edge of its limit, and now has no rule. That may be chance: label more cases.")
        ]
    elif result.is_partial:
        lines = [_("It is not confirmed, since only some of its members were asked again.")]
    elif before.cases:
        lines = [_("Confirmed: it is not clearly worse than before.")]
    else:
        lines = [_("It had no earlier labels on gold to be held against.")]
    if not after.cases:
        return lines
    changes = {
        _("False passes"): [_of(each.false_pass) for each in (before, after)],
        _("False fails"): [_of(each.false_fail) for each in (before, after)],
        _("Verdict"): [translate(VERDICTS[each.verdict]) for each in (before, after)],
        _("May decide alone"): [percent(each.share) for each in (before, after)],
    }
    if before.without_label or after.without_label:
        changes[_("Without a label")] = [str(each.without_label) for each in (before, after)]
    return lines + [f"{name}: {' → '.join(dict.fromkeys(pair))}" for name, pair in changes.items()]


def _of(count: ErrorCount) -> str:
    return _("%(errors)d of %(total)d", errors=count.errors, total=count.of)


class History(NamedTuple):
    """One judge on one task over time, oldest first."""

    rechecks: list[Recheck]
    measurements: list[Measurement]  # the first calibration, each recheck, and each check of a run or a log

    @property
    def confirmed_at(self) -> str | None:
        """Without gold there was nothing to confirm."""
        on_gold = (each for each in self.rechecks if each.result and each.result.before.cases)
        return max((each.at for each in on_gold if each.confirmed), default=None)


def history(project: Project, found: Report, judge: Rater, task: Task) -> History:
    own = [each for each in scored(project) if (each.rater, each.task) == (judge.key, task.name)]
    sampled = {
        run: {case for check in checks.of_run(project, run.key) for case in check.cases}
        for run in runs.load(project).values()
    }
    at_first = report(project, until=own[0].last_label) if own else found
    points = [_calibration(at_first, judge, task, sampled)]
    for run in filter(sampled.get, sampled):
        loaded = totals.with_judges(project, dossiers.load(project, sampled[run], runs=[run.key]))
        row = _row(found, judge, task, loaded, Scope(run.key))
        name, failed = _("Check of %(run)s", run=run.name), row.verdict == "needs_review"
        points.append(Measurement(run.at, name, _count(row.false_pass), _count(row.false_fail), failed))
    for recheck in own:
        if after := recheck.result and recheck.result.after:
            name, failed = _("Recheck"), not recheck.passed
            points.append(Measurement(recheck.at, name, after.false_pass, after.false_fail, failed))
    points = [each for each in points if each.false_pass.of or each.false_fail.of]
    return History(own, sorted(points, key=lambda each: each.at))


def _calibration(found: Report, judge: Rater, task: Task, sampled: Mapping[Run, set[int]]) -> Measurement:
    """The answers that a check sampled are left out, since each check is a measurement of its own."""
    loaded = []
    for dossier in (case.whole for case in found.cases):
        checked = {each.key for each in dossier.answers if dossier.case.key in sampled.get(each.run, ())}
        if not (checked and dossier.case.log):
            labels = [la for la in dossier.judged if la.rater == judge.key and la.item.answer not in checked]
            loaded.append(replace(dossier, judged=labels))
    at = min((label.at for dossier in loaded for label in dossier.judged), default="")
    row = _row(found, judge, task, loaded, Scope())
    return Measurement(at, _("Calibration"), _count(row.false_pass), _count(row.false_fail))


def _row(found: Report, judge: Rater, task: Task, loaded: list[Dossier], scope: Scope) -> JudgeRow:
    counts = found.exclusions_for(task, judge).counts
    cases = [CaseValues(d, found.tasks, found.thresholds, scope) for d in loaded if counts(d.case.key)]
    counted = tally(cases, judge.key, {task.name: task})[task.name]
    return JudgeRow(judge, task, None, limits.limit_for(found.limits, task.name, None), counted)
