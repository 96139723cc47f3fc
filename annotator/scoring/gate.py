"""Holding a run to limits.

What is not measured counts against the run: a rule passes only if it would hold with the worst value in
every case that is left out. So no missing label, doc id or answer can turn a failure into a pass.
"""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Literal, NamedTuple, cast

from annotator.errors import Refused
from annotator.language import _, translate
from annotator.metrics import catalog
from annotator.metrics.gaps import Gap, GapReason
from annotator.metrics.graded_answer import Granularity
from annotator.model.records import Case
from annotator.scoring.changes import CasePair
from annotator.scoring.comparison import Difference, RunComparison
from annotator.scoring.figures import Figure, Reliance, plain
from annotator.scoring.gate_file import GateRule, Limit, Regression, Trust
from annotator.scoring.gate_lines import capped, failing_cases, unmeasured_case, unmeasured_cases
from annotator.scoring.scorecard import Slice
from annotator.scoring.scorer import DEFAULT_K, Scorer, run_named
from annotator.stats.correction import MIN_SAMPLE
from annotator.store import Project, cases
from annotator.team import task_setup


class Result(NamedTuple):
    status: Literal["passed", "failed", "skipped"]
    summary: str
    faults: tuple[str, ...] = ()


def check(
    project: Project, rules: list[GateRule], run: str | None = None, judge: str | None = None
) -> list[Result]:
    gate = _Gate(project, run, judge)
    results = [gate.check(rule) for rule in rules]
    if all(result.status == "skipped" for result in results):
        results.append(Result("failed", _("No limit could be measured. Have the run's cases labelled.")))
    return results


class _Gate:
    def __init__(self, project: Project, run: str | None, judge: str | None) -> None:
        self._project, self._run, self._judge = project, run, judge
        self._scorer = cache(partial(Scorer, project))
        self._score = cache(self._scorer(judge).score)

    def check(self, rule: GateRule) -> Result:
        if isinstance(rule, Trust):
            return self._trust(rule, self._slice(rule.slice))
        run = run_named(self._project, self._run)
        k, level = catalog.parse(rule.metric).k or DEFAULT_K, cast(Granularity | None, rule.level)
        card = self._score(run, k, level)
        slice = self._slice(rule.slice, filter(None, card.slices))
        subject = f"{run.name}: {rule.metric}" + (f" [{slice}]" if slice else "")
        known_tasks = self._scorer(self._judge).tasks
        if missing := [task for task in catalog.parse(rule.metric).metric.tasks if task not in known_tasks]:
            told = _(
                "%(subject)s needs the task “%(task)s”. Add it under Tasks.", subject=subject, task=missing[0]
            )
            return Result("skipped" if isinstance(rule, Limit) and rule.optional else "failed", told)
        level = level or card.better_level
        if isinstance(rule, Limit):
            card = self._score(run, k, level)
            shown = card.slices.get(slice) or Slice(slice, [], card)
            # A run that crashed on the hard cases must not pass on the easy ones.
            unanswered = [] if rule.partial else self._scorer(self._judge).with_gold(shown.unanswered, run)
            return _limit(self._project, rule, subject, shown, unanswered)
        baseline = run_named(self._project, rule.baseline)
        if baseline == run:
            raise Refused(_("“%(run)s” is its own baseline. Name the run to check (--run).", run=run.name))
        comparison = self._scorer(rule.judge or self._judge).compare(baseline, run, k, level)
        return _regression(self._project, rule, subject, comparison, slice)

    def _slice(self, name: str | None, of_run: Iterable[str] = ()) -> str | None:
        """A log may have slices that no case has."""
        if name is None:
            return None
        known = {each.casefold(): each for each in (*cases.slices(self._project), *of_run)}
        if name.strip().casefold() not in known:
            names = ", ".join(known.values()) or "—"
            raise Refused(
                _("There is no slice “%(name)s”. The slices are: %(known)s.", name=name, known=names)
            )
        return known[name.strip().casefold()]

    def _trust(self, rule: Trust, slice: str | None) -> Result:
        judge = self._scorer(self._judge).judges.named(rule.name)
        task = task_setup.named(self._project, rule.task).name
        verdict = self._scorer(self._judge).judges.verdict(judge, task, slice)
        subject = f"{judge.name}: {task}" + (f" [{slice}]" if slice else "")
        return Result("passed" if verdict == "trusted" else "failed", f"{subject} = {verdict}")


def _limit(project: Project, rule: Limit, subject: str, shown: Slice, unanswered: list[Case]) -> Result:
    figure = shown.figure(rule.metric)
    if GapReason.UNCHANGED in figure.left_out and not rule.partial:
        figure = plain(rule.metric, shown.scores)  # sound here, as each changed answer counts at its worst
    gaps = [gap for gap in figure.gaps if _counts(gap, rule.partial)]
    value = figure.estimate.value
    missing = capped(
        [_("case %(id)s: it has gold, and this run did not answer it", id=c.id) for c in unanswered]
    )
    holds = value is not None and not any(map(rule.breach, _range(value, figure.cases, gaps)))
    if not holds and rule.optional and _is_unasked(rule, figure, shown) and (shown.scores or not missing):
        return _unmeasured("skipped", subject, figure.left_out)
    unmeasured = unmeasured_cases(rule.metric, shown.scores, gaps)
    if value is None:
        return _unmeasured("failed", subject, figure.left_out)._replace(faults=(*unmeasured, *missing))
    summary = _(
        "%(subject)s = %(value).3f, wanted %(bounds)s (cases: %(cases)d of %(all)d)",
        subject=subject,
        value=value,
        bounds=rule.bounds,
        cases=figure.cases,
        all=figure.cases + len(figure.gaps),
    )
    if rule.breach(value) == "serious":
        summary = _("%(summary)s; this is serious", summary=summary)
    faults = [*_doubts(figure), *missing]
    if rule.breach(value):
        missed = [
            (got, s)
            for s in shown.scores
            if isinstance(got := s.get(rule.metric), float) and rule.breach(got)
        ]
        missed.sort(key=lambda entry: figure.name.gain(entry[0]))
        faults += failing_cases(project, rule.metric, [score for _value, score in missed])
    elif not holds:
        worst = next(filter(rule.breach, _range(value, figure.cases, gaps)))
        faults.append(_at_worst(f"{worst:.3f}", gaps))
    if not holds:
        faults += unmeasured
    if not rule.partial:  # their evidence is not scored meanwhile, so the run would pass on the rest alone
        waiting = (score.case for score in shown.scores if score.graded.dossier.waiting)
        faults += capped([_("case %(id)s: its evidence waits for review", id=case.id) for case in waiting])
    return Result("passed" if holds and not faults else "failed", _noted(summary, figure), tuple(faults))


def _counts(gap: Gap, partial: bool) -> bool:
    """Whether a case that is left out counts against the run. Feedback is a rate of those who gave any."""
    return gap.reason.may_hide_a_fault or not (partial or gap.reason is GapReason.UNRATED)


def _range(value: float, cases: int, gaps: list[Gap]) -> tuple[float, float]:
    """The least and the most that a mean could be with these cases in it."""
    total, size = value * cases, cases + len(gaps)
    return (total + sum(gap.low for gap in gaps)) / size, (total + sum(gap.high for gap in gaps)) / size


def _at_worst(value: str, gaps: list[Gap]) -> str:
    line = _("the cases that are not measured could bring it to %(value)s", value=value)
    if any(gap.reason.may_hide_a_fault for gap in gaps):
        return line
    return _("%(line)s; `partial = true` leaves them out", line=line)


def _is_unasked(rule: Limit, figure: Figure, shown: Slice) -> bool:
    """Whether nobody has labelled the run for this metric, and nothing else speaks against it."""
    metric = figure.name.metric
    if not figure.cases and not figure.gaps:
        return True
    if metric.group != "answer" or not metric.tasks:
        return not figure.cases and not any(gap.reason.may_hide_a_fault for gap in figure.gaps)
    if any(task in shown.card.method.labelled_tasks for task in metric.tasks):
        return False
    # Reused labels and blank answers measure a few cases even so. They must leave the limit within reach.
    gaps = [gap._replace(high=gap.low) if gap.reason is GapReason.BLANK else gap for gap in figure.gaps]
    least, most = _range(figure.estimate.value or 0, figure.cases, gaps)
    return not rule.breach(most if rule.max is None else least)


def _regression(
    project: Project, rule: Regression, subject: str, comparison: RunComparison, slice: str | None
) -> Result:
    compared = comparison.slices.get(slice)
    found = compared and compared.difference(rule.metric)
    if not found:
        return Result(
            "failed", _("%(subject)s: no case is measured in both runs by one rater", subject=subject)
        )
    summary = _(
        "%(subject)s = %(after).3f, against %(before).3f in %(baseline)s (cases: %(cases)d of %(all)d)",
        subject=subject,
        after=found.after,
        before=found.before,
        baseline=rule.baseline,
        cases=found.cases,
        all=found.cases + len(found.gaps),
    )
    faults = [] if rule.judge and found.rests_on == "judge" else list(_doubts(found))

    def is_worse(change: float) -> bool:
        return found.name.gain(change) < -rule.tolerance - catalog.ROUNDING

    change, open_pairs = found.change.value or 0, list(_open_pairs(rule, found))
    gaps = [gap for _pair, gap in open_pairs]
    if is_worse(change):
        faults.append(
            _("it changed by %(change)+.3f, and may worsen by %(most)g", change=change, most=rule.tolerance)
        )
        fallen = [pair for pair in found.pairs if pair.fell(rule.metric)]
        if found.name.reads_grades and not all(pair.without_ungraded.fell(rule.metric) for pair in fallen):
            faults.append(
                _("new passages without a grade count as not relevant; `annotator ask` has them graded")
            )
        faults += failing_cases(project, rule.metric, [pair.after for pair in fallen])
    elif worst := next(filter(is_worse, _range(change, found.cases, gaps)), None):
        faults.append(_at_worst(f"{worst:+.3f}", gaps))
        faults += capped([unmeasured_case(pair.lacking(rule.metric, gap), gap) for pair, gap in open_pairs])
    # Leaving out the hard cases must not be a way to pass.
    answered = {score.case.key for score in comparison.card.scores}
    dropped = [
        _("case %(id)s: the baseline answered it, and this run did not", id=score.case.id)
        for score in comparison.baseline.scores
        if slice in (None, *score.case.slices) and score.case.key not in answered
        if score.get(rule.metric) is not None and not rule.partial
    ]
    faults += capped(dropped)
    return Result("failed" if faults else "passed", _noted(summary, found), tuple(faults))


def _open_pairs(rule: Regression, found: Difference) -> Iterator[tuple[CasePair, Gap]]:
    """The cases that count against the run. One that has no gold in either run does not."""
    for pair in found.pairs:
        gap = pair.change(rule.metric)
        if isinstance(gap, Gap) and gap in found.gaps:
            in_neither = all(isinstance(side.get(rule.metric), Gap) for side in pair)
            if _counts(gap, rule.partial or (in_neither and gap.reason is not GapReason.WAITING)):
                yield pair, gap


def _unmeasured(status: Literal["failed", "skipped"], subject: str, reasons: Iterable[GapReason]) -> Result:
    if causes := [translate(reason.value) for reason in reasons if reason is not GapReason.UNLABELLED]:
        return Result(
            status, _("%(subject)s cannot be measured: %(why)s", subject=subject, why="; ".join(causes))
        )
    return Result(status, _("%(subject)s: no case has the labels for it", subject=subject))


def _noted(summary: str, found: Figure | Difference) -> str:
    if found.correction:
        return _("%(summary)s; by a check of %(cases)d", summary=summary, cases=found.correction.checked)
    if found.judges:
        return _("%(summary)s; by the judge %(judge)s", summary=summary, judge=found.judges[0].judge)
    return summary


def _doubts(found: Figure | Difference) -> Iterator[str]:
    """A check of enough cases makes a figure people's, whatever the judge's verdict."""
    if found.correction is None:
        yield from _untrusted(found.judges)
    elif found.correction.checked < MIN_SAMPLE:
        yield _("its check has fewer than %(least)d cases that this metric applies to", least=MIN_SAMPLE)


def _untrusted(judges: list[Reliance]) -> Iterator[str]:
    """Small slices mostly lack data, so the verdict on all cases stands unless the slice raises an alarm."""
    for judge in judges:
        if judge.verdict == "needs_review" or "trusted" not in (judge.verdict, judge.overall):
            message = _(
                "it rests on the judge %(judge)s, which is not trusted on %(task)s", **judge._asdict()
            )
            yield f"{message} ({judge.verdict})"
