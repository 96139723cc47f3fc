"""A run's scores: each case's, and their figures by slice. There is no total across layers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.model.records import Case, Rater, Run
from annotator.scoring import figures
from annotator.scoring.case_score import CaseScore, Method
from annotator.scoring.diagnosis import DIAGNOSES
from annotator.scoring.figures import Figure, Lean, Reliance
from annotator.scoring.samples import Sample
from annotator.scoring.usage import VERSIONS
from annotator.stats.intervals import MIN_CASES, Estimate
from annotator.stats.verdict import Verdict


@dataclass
class Slice:
    name: str | None  # None: all cases
    scores: list[CaseScore]
    card: "Scorecard" = field(repr=False)

    @cached_property
    def counted(self) -> list[CaseScore]:
        """The scores behind its totals."""
        return list(map(self.for_totals, self.scores))

    def for_totals(self, score: CaseScore) -> CaseScore:
        """A small slice's totals would give away a judge's labels on the test split, so they go without."""
        is_small = self.name is not None and len(self.scores) < MIN_CASES
        return score.without_judge if is_small and score.case.key in self.card.test_split else score

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Of every metric that applies to any case, measured or not."""
        names = set[str]().union(*(score.measurements for score in self.counted))
        return {name: self.figure(name) for name in catalog.in_order(names)}

    @property
    def headlines(self) -> list[str]:
        measured = Counter(name for score in self.counted for name in score.metrics)
        return catalog.headlines(self.card.k, measured.__getitem__)

    @cached_property
    def measured(self) -> dict[str, Figure]:
        return {name: figure for name, figure in self.figures.items() if figure.cases}

    def figure(self, name: str) -> Figure:
        figure = figures.plain(name, self.counted)
        judged = [score for score in self.counted if score.judged_tasks(figure.name)]
        if judged:
            figure = replace(
                figure,
                estimate=Estimate(figure.estimate.value),  # an interval would not hold people's value
                judged_cases=sum(isinstance(score.get(name), float) for score in judged),
                judges=self.reliance(figure.name, judged),
                lean=self.card.lean(name),
            )
        if self.card.samples and (judged or figures.is_patchy(figure.cases, figure.gaps)):
            figure = figures.corrected(name, figure, self.counted, self.card.samples)
        if judged or figure.correction or not figure.gaps:
            return figure
        return figures.without_reused(name, figure, self.counted)

    def reliance(self, name: catalog.Name, scores: Iterable[CaseScore]) -> list[Reliance]:
        """The judges that the metric rests on in these cases."""
        judges, verdict = self.card.method.judges, self.card.verdict
        return [
            Reliance(judges[t].name, t, verdict(judges[t], t, self.name), verdict(judges[t], t, None))
            for t in sorted(set[str]().union(*(score.judged_tasks(name) for score in scores)))
        ]

    @cached_property
    def unanswered(self) -> list[Case]:
        return [case for case in self.card.unanswered if self.name in (None, *case.slices)]

    @cached_property
    def diagnoses(self) -> Counter[str]:
        return Counter(finding.name for score in self.counted for finding in score.findings)

    @cached_property
    def layers(self) -> Counter[str | None]:
        """Each faulty case once, under the layer where its fault begins, or None where that is not known."""
        return Counter(score.findings[0].layer for score in self.counted if score.findings)

    @cached_property
    def not_measured(self) -> Counter[str]:
        """By layer, the cases of which nothing can be said."""
        return Counter(layer for score in self.counted for layer in score.not_measured)

    def seen_in(self, layers: Collection[str]) -> int:
        """The cases that have a fault, or in which one could have been seen in these layers."""
        return sum(bool(score.findings) or any(map(score.is_seen_in, layers)) for score in self.counted)

    @property
    def has_citations(self) -> bool:
        return any(score.graded.answer.cited for score in self.scores)

    @cached_property
    def sound(self) -> int:
        """The cases in which every layer was seen, and none had a fault."""
        return sum(not score.findings and not score.not_measured for score in self.counted)

    def as_json(self) -> dict[str, Any]:
        unmeasured = (item for item in self.figures.items() if not item[1].cases)
        return {
            "slice": self.name,
            "cases": len(self.scores),
            "unanswered": len(self.unanswered),
            "metrics": {name: figure.as_json() for name, figure in self.measured.items()},
            "left_out": {name: figure.as_json()["left_out"] for name, figure in unmeasured},
            "diagnoses": {name: self.diagnoses[name] for name in DIAGNOSES if self.diagnoses[name]},
            "not_measured": dict(self.not_measured),
        }


@dataclass
class Scorecard:
    run: Run
    corpus: str
    method: Method
    scores: list[CaseScore]
    read_unanswered: Callable[[], list[Case]]
    samples: list[Sample]  # one for each check
    test_split: frozenset[int]
    verdict: Callable[[Rater, str, str | None], Verdict]
    lean: Callable[[str], Lean | None]  # by metric

    @property
    def k(self) -> int:
        return self.method.k

    @property
    def level(self) -> Granularity:
        return self.method.level

    @cached_property
    def unanswered(self) -> list[Case]:
        """The project's cases that the run left out."""
        return self.read_unanswered()

    @cached_property
    def slices(self) -> dict[str | None, Slice]:
        members: dict[str, list[CaseScore]] = defaultdict(list)
        for score in self.scores:
            for name in score.case.slices:
                members[name].append(score)
        groups = [(None, self.scores), *sorted(members.items())]
        return {name: Slice(name, scores, self) for name, scores in groups}

    @property
    def whole(self) -> Slice:
        return self.slices[None]

    def slice(self, name: str | None) -> Slice | None:
        wanted = name and name.strip().casefold()
        return next((s for s in self.slices.values() if (s.name and s.name.casefold()) == wanted), None)

    @cached_property
    def versions(self) -> dict[str, list[str]]:
        traces = [score.graded.answer.trace for score in self.scores]
        found = {name: sorted({str(trace[name]) for trace in traces if name in trace}) for name in VERSIONS}
        return {name: values for name, values in found.items() if values}

    @cached_property
    def unjudged(self) -> dict[int, int]:
        """By case, how many of its top results nobody has graded. A replaced corpus is no longer labelled."""
        current = (s.graded for s in self.scores if s.graded.dossier.corpus == self.run.corpus)
        counts = {
            graded.dossier.case.key: len(graded.unjudged_top(self.k).difference(*graded.grades.values()))
            for graded in current
        }
        return {case: count for case, count in counts.items() if count}

    @cached_property
    def is_reranked(self) -> bool:
        return any(score.graded.answer.reranked is not None for score in self.scores)

    @property
    def held(self) -> int:
        return sum(score.graded.held for score in self.scores)

    @property
    def graded_by_doc(self) -> int:
        """The cases that have no ranking scores at chunk level, since their gold names docs alone."""
        relevant = (score.graded.relevant for score in self.scores)
        return sum(bool(r["doc"]) and not r["chunk"] for r in relevant) if self.level == "chunk" else 0

    @property
    def better_level(self) -> Granularity | None:
        """The doc level, where gold names docs alone and so leaves the chunk level empty."""
        by_chunk = any(score.graded.relevant["chunk"] for score in self.scores)
        return "doc" if self.graded_by_doc and not by_chunk else None

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.run.name,
            "corpus_version": self.corpus,
            "k": self.k,
            "level": self.level,
            "versions": self.versions,
            "cases": [score.as_json() for score in self.scores],
            "slices": [each.as_json() for each in self.slices.values()],
        }
