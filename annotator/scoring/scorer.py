"""Scoring runs against gold.

A judge stands in only on a task that people have not labelled for the run at all, so that a figure is
either theirs or the judge's. A judge that is asked for by name fills in every gap instead.
"""

from collections.abc import Collection
from functools import cache, cached_property

from msgspec.structs import replace

from annotator import calibration
from annotator.blindness import totals
from annotator.errors import Refused
from annotator.judging import BASELINE
from annotator.language import _
from annotator.metrics.catalog import METRICS
from annotator.metrics.formulas import measure
from annotator.metrics.graded_answer import GradedAnswer, Granularity
from annotator.model.gold import final_gold, judge_values
from annotator.model.records import Dossier, Item, Rater, Run, Threshold
from annotator.scoring import usage
from annotator.scoring.diagnosis import diagnose
from annotator.scoring.scorecard import CaseScore, Scorecard
from annotator.stats.verdict import Verdict
from annotator.store import Project, cases, chunks, dossiers, evidence, raters, runs, tasks

DEFAULT_K = 10
NO_JUDGE = "none"
_SCORED_TASKS = {task for metric in METRICS.values() for task in metric.tasks}


def run_named(project: Project, name: str | None) -> Run:
    """The newest run, where none is named."""
    known = runs.load(project)
    if not known:
        raise Refused(_("The project has no run yet. Import one first."))
    return max(known.values()) if name is None else runs.required(project, name)


class Scorer:
    """Reads the project once, for any number of runs. No judge stands in on the cases `without_judge`."""

    def __init__(
        self, project: Project, judge: str | None = None, without_judge: Collection[int] = ()
    ) -> None:
        self.project, self._without_judge = project, without_judge
        self.tasks, self.raters = tasks.load(project), raters.load(project)
        self._judge = None if judge in (None, NO_JUDGE) else self.judge_named(judge or "")
        self._people_only = judge == NO_JUDGE
        self.verdict = cache(self._verdict)
        self._attempts = cache(self._read)

    def judge_named(self, name: str) -> Rater:
        judge = raters.named(self.project, name)
        if judge is None or judge.kind != "judge":
            known = ", ".join(rater.name for rater in self.raters.values() if rater.kind == "judge") or "—"
            raise Refused(
                _("There is no judge “%(name)s”. The judges are: %(known)s.", name=name, known=known)
            )
        return judge

    def score(self, run: Run, k: int = DEFAULT_K, level: Granularity | None = None) -> Scorecard:
        attempts, judges = self._attempts(run)
        level = _level(attempts, level)
        feedback = usage.feedback_rates([usage.signals(a.answer.trace.get("feedback")) for a in attempts])
        generates = any(attempt.answer.text for attempt in attempts)
        scores = []
        for attempt, rates in zip(attempts, feedback, strict=True):
            found = measure(attempt, k, level) | usage.costs(attempt.answer.trace) | rates
            if generates:
                found["empty_answer"] = float(not (attempt.answer.text or "").strip())
            scores.append(CaseScore(attempt, found, diagnose(attempt)))
        corpus, unanswered = (
            chunks.versions(self.project)[run.corpus],
            cases.count(self.project) - len(scores),
        )
        return Scorecard(run, corpus, k, level, scores, judges, self.verdict, unanswered)

    def _read(self, run: Run) -> tuple[list[GradedAnswer], dict[str, Rater]]:
        former = evidence.former_quotes(self.project, run.corpus)
        reworded = evidence.reworded_since(self.project, run.corpus)
        removed = evidence.docs_removed_since(self.project, run.corpus)
        attempts = []
        for dossier in totals.with_judges(self.project, dossiers.load(self.project, runs=[run.key])):
            if later := reworded.get(dossier.case.key):
                dossier = replace(dossier, point_lists=[p for p in dossier.point_lists if p.key < later])
            if docs := removed.get(dossier.case.key):
                dossier = _before_removal(dossier, docs)
            if answer := next((answer for answer in dossier.answers if answer.run == run), None):
                gold = final_gold(dossier, self.tasks, run.corpus)
                attempts.append(
                    GradedAnswer(dossier, answer, self.tasks, gold, former.get(dossier.case.key, {}))
                )
        return attempts, {} if self._people_only else self._fill_in(attempts)

    def _fill_in(self, attempts: list[GradedAnswer]) -> dict[str, Rater]:
        wanted = set(_SCORED_TASKS)
        if self._judge is None:
            wanted -= {task for attempt in attempts for task, values in attempt.values.items() if values}
        offers = [(attempt, self._offers(attempt, wanted)) for attempt in attempts]
        offered: dict[str, set[int]] = {}
        for _attempt, by_judge in offers:
            for judge, values in by_judge.items():
                for task in {item.task for item in values} & wanted:
                    offered.setdefault(task, set()).add(judge)
        chosen = {task: self._best(task, judges) for task, judges in offered.items()}
        for attempt, by_judge in offers:
            if attempt.dossier.case.key not in self._without_judge:
                for judge, values in by_judge.items():
                    its = {task for task in chosen if chosen[task].key == judge}
                    attempt.fill((item, value) for item, value in values.items() if item.task in its)
        return chosen

    def _offers(self, attempt: GradedAnswer, wanted: set[str]) -> dict[int, dict[Item, str]]:
        """What each judge that may stand in has to add to the gold."""
        ours = (None, attempt.answer.key)
        if not any(said.item.task in wanted and said.item.answer in ours for said in attempt.dossier.judged):
            return {}
        said = judge_values(attempt.dossier, self._thresholds)
        return {judge: attempt.fillable(said[judge]) for judge in said if self._may_stand_in(judge)}

    def _may_stand_in(self, judge: int) -> bool:
        return judge == self._judge.key if self._judge else self.raters[judge].name != BASELINE

    @cached_property
    def _thresholds(self) -> dict[tuple[int, str], Threshold]:
        return raters.thresholds(self.project)

    @cached_property
    def _calibration(self) -> calibration.Report:
        return calibration.report(self.project)

    def _best(self, task: str, judges: set[int]) -> Rater:
        if len(judges) == 1:
            return self.raters[min(judges)]
        best_first = self._calibration.ranking(self.tasks[task])
        return next(row.judge for row in best_first if row.judge.key in judges)

    def _verdict(self, judge: Rater, task: str, slice: str | None) -> Verdict:
        if self.tasks[task] not in self._calibration.judged_tasks.get(judge, []):
            return "not_enough_data"
        return self._calibration.row(judge, self.tasks[task], slice).verdict


def _before_removal(dossier: Dossier, docs: Collection[str]) -> Dossier:
    """Without the rulings that retired these docs, which an earlier run could still find."""
    kept = [d for d in dossier.rulings if d.cause != "outdated_evidence" or d.item.source not in docs]
    return replace(dossier, rulings=kept)


def _level(attempts: list[GradedAnswer], asked: Granularity | None) -> Granularity:
    kinds = {type(source) for attempt in attempts for source in attempt.ranked}
    if asked == "chunk" and kinds == {str}:
        raise Refused(_("This run names documents and no chunks, so it is scored at doc level only."))
    return asked or ("doc" if kinds == {str} else "chunk")
