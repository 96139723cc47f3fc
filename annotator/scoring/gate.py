"""Holding a run to limits. What cannot be measured, or rests on an untrusted judge, does not pass."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

from annotator.errors import Refused
from annotator.language import _
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.model.gold import final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Case, Dossier, Run, Source
from annotator.scoring.comparison import RunComparison, compare
from annotator.scoring.gate_file import GateRule, Limit, Regression, Trust
from annotator.scoring.scorecard import CaseScore, Reliance, Slice
from annotator.scoring.scorer import DEFAULT_K, Scorer, run_named
from annotator.store import Project, cases, dossiers
from annotator.team import task_setup

MOST_CASES = 20


class Result(NamedTuple):
    status: Literal["passed", "failed", "skipped"]
    summary: str
    faults: tuple[str, ...] = ()


def check(
    project: Project, rules: list[GateRule], run: str | None = None, judge: str | None = None
) -> list[Result]:
    gate = _Gate(Scorer(project, judge), run)
    results = [gate.check(rule) for rule in rules]
    if all(result.status == "skipped" for result in results):
        results.append(Result("failed", _("No limit could be measured. Have the run's cases labelled.")))
    return results


class _Gate:
    def __init__(self, scorer: Scorer, run: str | None) -> None:
        self._scorer, self._run = scorer, run
        self._slices = {name.casefold(): name for name in cases.slices(scorer.project)}
        self._score = cache(scorer.score)

    def check(self, rule: GateRule) -> Result:
        slice = self._slice(rule.slice)
        if isinstance(rule, Trust):
            return self._trust(rule, slice)
        run = run_named(self._scorer.project, self._run)
        k, level = catalog.parse(rule.metric).k or DEFAULT_K, cast(Granularity | None, rule.level)
        subject = f"{run.name}: {rule.metric}" + (f" [{slice}]" if slice else "")
        if isinstance(rule, Limit):
            card = self._score(run, k, level)
            card = self._score(run, k, card.better_level) if card.better_level and not level else card
            left_out = [] if rule.partial else self._left_out(run, slice)
            return _limit(rule, subject, card.slices.get(slice), left_out)
        baseline = run_named(self._scorer.project, rule.baseline)
        if baseline == run:
            raise Refused(_("“%(run)s” is its own baseline. Name the run to check (--run).", run=run.name))
        return _regression(rule, subject, compare(self._scorer, baseline, run, k, level), slice)

    def _left_out(self, run: Run, slice: str | None) -> list[Case]:
        """A run that crashed on the hard cases must not pass on the easy ones."""
        return [
            dossier.case
            for dossier in dossiers.load(self._scorer.project, runs=[run.key])
            if slice in (None, *dossier.case.slices) and all(answer.run != run for answer in dossier.answers)
            if working_list(dossier).points
            or any(not item.answer for item in final_gold(dossier, self._scorer.tasks, run.corpus).values)
        ]

    def _slice(self, name: str | None) -> str | None:
        if name is not None and name.strip().casefold() not in self._slices:
            known = ", ".join(self._slices.values()) or "—"
            raise Refused(
                _("There is no slice “%(name)s”. The slices are: %(known)s.", name=name, known=known)
            )
        return name and self._slices[name.strip().casefold()]

    def _trust(self, rule: Trust, slice: str | None) -> Result:
        judge = self._scorer.judge_named(rule.name)
        task = task_setup.named(self._scorer.project, rule.task).name
        verdict = self._scorer.verdict(judge, task, slice)
        subject = f"{judge.name}: {task}" + (f" [{slice}]" if slice else "")
        return Result("passed" if verdict == "trusted" else "failed", f"{subject} = {verdict}")


def _limit(rule: Limit, subject: str, chosen: Slice | None, left_out: list[Case]) -> Result:
    figure = chosen and chosen.figure(rule.metric)
    if not chosen or not figure or figure.estimate.value is None:
        return _unmeasured(subject, rule.optional and not (chosen is None and left_out))
    value, breach = figure.estimate.value, rule.breach(figure.estimate.value)
    summary = _(
        "%(subject)s = %(value).3f, wanted %(bounds)s (cases: %(cases)d of %(all)d)",
        subject=subject,
        value=value,
        bounds=rule.bounds,
        cases=figure.cases,
        all=len(chosen.scores),
    )
    if breach == "serious":
        summary = _("%(summary)s; this is serious", summary=summary)
    faults = list(_untrusted(figure.judges))
    if breach:
        measured = (score for score in chosen.scores if rule.metric in score.metrics)
        missed = [score for score in measured if rule.breach(score.metrics[rule.metric])]
        missed.sort(key=lambda score: figure.name.gain(score.metrics[rule.metric]))
        faults += _capped([_fault(score, rule.metric) for score in missed])
    unanswered = (_("case %(id)s: it has gold, and this run did not answer it", id=c.id) for c in left_out)
    faults += _capped(list(unanswered))
    # Their evidence is not scored meanwhile, so the run would pass on the rest alone.
    waiting = (s.case for s in chosen.scores if s.attempt.dossier.waiting and not rule.partial)
    faults += _capped([_("case %(id)s: its evidence waits for review", id=case.id) for case in waiting])
    return Result("failed" if breach or faults else "passed", summary, tuple(faults))


def _regression(rule: Regression, subject: str, comparison: RunComparison, slice: str | None) -> Result:
    found = comparison.difference(rule.metric, slice) if slice in comparison.card.slices else None
    if found is None:
        return _unmeasured(subject, optional=False)
    summary = _(
        "%(subject)s = %(after).3f, against %(before).3f in %(baseline)s (cases: %(cases)d)",
        subject=subject,
        after=found.after,
        before=found.before,
        baseline=rule.baseline,
        cases=found.cases,
    )
    faults = list(_untrusted(found.judges))
    if found.name.gain(found.after - found.before) < -rule.tolerance - catalog.ROUNDING:
        fallen = (pair.after for pair in comparison.pairs(slice) if pair.fell(rule.metric))
        faults += [_fault(score, rule.metric) for score in fallen]
    # Leaving out the hard cases must not be a way to pass.
    answered = {score.case.key for score in comparison.card.scores}
    faults += [
        _("case %(id)s: the baseline answered it, and this run did not", id=score.case.id)
        for score in comparison.baseline.slices[slice].scores
        if rule.metric in score.metrics and score.case.key not in answered
    ]
    return Result("failed" if faults else "passed", summary, tuple(_capped(faults)))


def _unmeasured(subject: str, optional: bool) -> Result:
    summary = _("%(subject)s: no case has the labels for it", subject=subject)
    return Result("skipped" if optional else "failed", summary)


def _untrusted(judges: list[Reliance]) -> Iterator[str]:
    """Small slices mostly lack data, so the verdict on all cases stands unless the slice raises an alarm."""
    for judge in judges:
        if judge.verdict == "needs_review" or "trusted" not in (judge.verdict, judge.overall):
            message = _(
                "it rests on the judge %(judge)s, which is not trusted on %(task)s", **judge._asdict()
            )
            yield f"{message} ({judge.verdict})"


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - MOST_CASES
    return [*lines[:MOST_CASES], _("… and %(number)d more.", number=more)] if more > 0 else lines


def _fault(score: CaseScore, metric: str) -> str:
    parts = [_("case %(id)s: %(value).2f", id=score.case.id, value=score.metrics[metric])]
    parts += [", ".join(finding.name for finding in score.findings)] if score.findings else []
    parts += [_source(score.attempt.dossier, source) for source in _at_fault(score, catalog.parse(metric))]
    return "; ".join(parts)


def _at_fault(score: CaseScore, name: catalog.Name) -> list[Source]:
    attempt, answer = score.attempt, score.attempt.answer
    mark, _underscore, how = name.base.partition("_")
    if mark in ("forbidden", "outdated"):
        return attempt.from_docs(mark, answer.cited if how == "cited" else attempt.fetched)
    if name.metric.group == "retrieval" or name.base == "context_recall":
        stages = {None: attempt.ranked if name.k else answer.context, "retrieved": attempt.retrieved}
        top = attempt.at(attempt.level, stages.get(name.stage, answer.context))[: name.k]
        wanted = attempt.relevant[attempt.level] or [h for need in attempt.needs for h in need.holders]
        return [source for source in wanted if source not in top] or wanted
    if name.is_of_trace:
        return []
    blamed = list(dict.fromkeys(source for finding in score.findings for source in finding.sources))
    return blamed or answer.cited


def _source(dossier: Dossier, source: Source) -> str:
    if isinstance(source, str):
        return f"doc {source}"
    chunk = dossier.chunks[source]
    parts = (("doc", chunk.doc_id), ("chunk", chunk.id), ("hash", chunk.hash))
    return " ".join(f"{name} {value}" for name, value in parts if value)
