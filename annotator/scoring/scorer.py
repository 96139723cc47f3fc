"""Reading runs from the project, and scoring them against gold."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from annotator.blindness import test_split, totals, tuning
from annotator.errors import Refused
from annotator.language import _
from annotator.metrics.graded_answer import GradedAnswer, Granularity, Logged
from annotator.model.corpus_versions import as_of
from annotator.model.gold import Gold, blind_gold, final_gold
from annotator.model.items import related_tasks
from annotator.model.key_points import working_list
from annotator.model.records import Case, Dossier, Item, Label, Rater, Run
from annotator.scoring import figures, usage
from annotator.scoring.case_score import CaseScore, Method
from annotator.scoring.comparison import RunComparison
from annotator.scoring.figures import Lean
from annotator.scoring.judge_choice import JudgeChoice
from annotator.scoring.samples import Sample
from annotator.scoring.scorecard import Scorecard
from annotator.store import Project, cases, checks, chunks, dossiers, evidence, run_contents, runs, tasks

DEFAULT_K = 10
_Judges = Mapping[str, Rater]  # by task


def run_named(project: Project, name: str | None) -> Run:
    """The newest run, where none is named."""
    if name is not None:
        return runs.required(project, name)
    in_use = [run for run in runs.load(project).values() if not run.is_log and not run.retired]
    if not in_use:
        raise Refused(_("The project has no run yet. Import one first."))
    return max(in_use)


class Scorer:
    """`judge` names the one that fills in what people have not labelled, or is "none"."""

    def __init__(self, project: Project, judge: str | None = None) -> None:
        self.project, self.tasks = project, tasks.load(project)
        self.judges = JudgeChoice(project, judge)
        self._test_split = frozenset(test_split.hidden_cases(project))
        self._hidden = set(self._test_split)
        self._exclusions = tuning.exclusions_by_judge(project)
        self._labelled_by_both = cache(self._read_labelled_by_both)
        self._lean = cache(self._work_out_lean)

    def score(
        self,
        run: Run,
        k: int = DEFAULT_K,
        level: Granularity | None = None,
        keys: Collection[int] | None = None,
    ) -> Scorecard:
        """All of the run's cases, or only those with these keys."""
        return self.score_each([run], k, level, keys)[0]

    def score_each(
        self,
        chosen: Sequence[Run],
        k: int,
        level: Granularity | None = None,
        keys: Collection[int] | None = None,
    ) -> list[Scorecard]:
        """Several runs, for which each case is read once."""
        judges = {run: self.judges.for_runs([run]) for run in chosen}
        graded = self._read(judges, keys)
        return [self._card(run, graded[run], k, _level(graded[run], level), judges[run]) for run in chosen]

    def compare(self, baseline: Run, run: Run, k: int, level: Granularity | None = None) -> RunComparison:
        """Both are scored by the same judges, and by doc if either names only docs."""
        judges = self.judges.for_runs([baseline, run])
        graded = self._read({baseline: judges, run: judges}, None)
        level = "doc" if "doc" in (_level(each, None) for each in graded.values()) else level or "chunk"
        before, after = (self._card(each, graded[each], k, level, judges) for each in (baseline, run))
        return RunComparison(before, after, after.samples + before.samples)

    def some_cases(self, run: Run, most: int) -> set[int]:
        """The cases of the run's checks and a random few of all, the same each time."""
        keys = runs.answered_cases(self.project, run.key)
        checked = (key for check in checks.of_run(self.project, run.key) for key in check.cases)
        some = random.Random(run.key).sample(keys, min(len(keys), most))
        return {*checked, *some}.intersection(keys)  # a checked case may have been retired

    def with_gold(self, among: list[Case], run: Run) -> list[Case]:
        return [
            dossier.case
            for dossier in dossiers.load(self.project, [case.key for case in among])
            if working_list(dossier).points
            or any(not item.answer for item in final_gold(dossier, self.tasks, run.corpus).values)
        ]

    def _read(
        self, judges: Mapping[Run, _Judges], keys: Collection[int] | None
    ) -> dict[Run, list[GradedAnswer]]:
        if keys is None:
            keys = {key for run in judges for key in runs.answered_cases(self.project, run.key)}
        loaded = dossiers.load(self.project, keys, runs=[run.key for run in judges])
        if any(judges.values()):
            loaded = totals.with_judges(self.project, loaded)
        logged = {
            run: Logged(
                run_contents.has_answers(self.project, run), run_contents.has_sources(self.project, run)
            )
            for run in judges
        }
        found: dict[Run, list[GradedAnswer]] = {run: [] for run in judges}
        for corpus in {run.corpus for run in judges}:
            former = evidence.former_quotes(self.project, corpus)
            for dossier in (as_of(today, corpus) for today in loaded):
                quotes = former.get(dossier.case.key, {})
                for alone, gold in _by_answer(dossier, final_gold(dossier, self.tasks, corpus)):
                    answer, run = alone.answers[0], alone.answers[0].run
                    if run in judges and run.corpus == corpus:
                        said = self.judges.labels(alone, judges[run])
                        found[run].append(
                            GradedAnswer(alone, answer, self.tasks, gold, quotes, logged[run], said)
                        )
        return found

    def _card(
        self, run: Run, graded: list[GradedAnswer], k: int, level: Granularity, judges: _Judges
    ) -> Scorecard:
        method = Method(k, level, judges, {*self.judges.labelled_by_people(run), *judges}, self._hidden)
        of_traces = usage.measure([each.answer.trace for each in graded])
        scores = [CaseScore(each, method, trace) for each, trace in zip(graded, of_traces, strict=True)]
        return Scorecard(
            run,
            chunks.versions(self.project)[run.corpus],
            method,
            scores,
            partial(self._unanswered, run),
            [self._sample(check, judges) for check in checks.of_run(self.project, run.key)],
            self._test_split,
            self.judges.verdict,
            partial(self._lean, tuple(judges.items()), k, level),
        )

    def _unanswered(self, run: Run) -> list[Case]:
        if run.is_log:
            return []
        answered = set(runs.answered_cases(self.project, run.key))
        return [case for case in cases.load(self.project) if not case.retired and case.key not in answered]

    def _sample(self, check: checks.Check, judges: _Judges) -> Sample:
        is_tuned_on = any(
            not all(map(self._exclusions[judge.key, task].counts, check.cases))
            for task, judge in judges.items()
            if judge.key not in check.tuned_before.get(task, ())
        )
        sampled = frozenset(filter(None, (check.run, check.against)))
        asked = frozenset(name for task in check.tasks or self.tasks for name in related_tasks(task))
        return Sample(check.cases, frozenset(check.order), is_tuned_on, sampled, asked)

    def _work_out_lean(
        self, judges: tuple[tuple[str, Rater], ...], k: int, level: Granularity, metric: str
    ) -> Lean | None:
        return figures.lean(metric, self._labelled_by_both(judges, k, level))

    def _read_labelled_by_both(
        self, by_task: tuple[tuple[str, Rater], ...], k: int, level: Granularity
    ) -> list[CaseScore]:
        """The answers of any run that count toward these judges' verdicts."""
        judges, found = dict(by_task), []
        method = Method(k, level, judges, (), self._hidden)
        for dossier in (case.whole for case in self.judges.report.cases):
            if all(self._exclusions[judge.key, task].counts(dossier.case.key) for task, judge in by_task):
                for alone, gold in _by_answer(dossier, blind_gold(dossier, self.tasks)):
                    said = self.judges.labels(alone, judges)
                    graded = GradedAnswer(alone, alone.answers[0], self.tasks, gold, {}, by_judge=said)
                    found.append(CaseScore(graded, method, {}))
        return found


def _by_answer(dossier: Dossier, gold: Gold) -> Iterator[tuple[Dossier, Gold]]:
    """The case once for each answer, so that scoring one does not go through the other runs' labels."""
    if len(dossier.answers) == 1:
        yield dossier, gold
        return
    judged: defaultdict[int | None, list[Label]] = defaultdict(list)
    values: defaultdict[int | None, dict[Item, str]] = defaultdict(dict)
    for label in dossier.judged:
        judged[label.item.answer].append(label)
    for item, value in gold.values.items():
        values[item.answer][item] = value
    for answer in dossier.answers:
        alone = replace(dossier, answers=[answer], judged=judged[None] + judged[answer.key])
        yield alone, dataclasses.replace(gold, values=values[None] | values[answer.key])


def _level(graded: list[GradedAnswer], asked: Granularity | None) -> Granularity:
    kinds = {type(source) for each in graded for source in each.ranked}
    if asked == "chunk" and kinds == {str}:
        raise Refused(_("This run names documents and no chunks, so it is scored at doc level only."))
    return asked or ("doc" if kinds == {str} else "chunk")
