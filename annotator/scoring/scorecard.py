"""A run's scores: each case's, and their figures by slice. There is no total across layers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from annotator.language import _, ngettext, translate
from annotator.metrics import catalog
from annotator.metrics.graded_answer import GradedAnswer, Granularity
from annotator.model.records import Case, Rater, Run
from annotator.scoring.diagnosis import DIAGNOSES, LAYERS, Finding, is_diagnosable
from annotator.scoring.usage import VERSIONS
from annotator.stats.intervals import Estimate, mean, rate
from annotator.stats.verdict import Verdict


class CaseScore(NamedTuple):
    attempt: GradedAnswer
    metrics: dict[str, float]
    findings: list[Finding]

    @property
    def case(self) -> Case:
        return self.attempt.dossier.case

    @property
    def is_diagnosed(self) -> bool:
        return bool(self.findings) or is_diagnosable(self.attempt)

    def as_json(self) -> dict[str, Any]:
        return {
            "case_id": self.case.id,
            "slices": self.case.slices,
            "metrics": self.metrics,
            "diagnosis": [finding.name for finding in self.findings],
            "judged_tasks": sorted(self.attempt.judged),
        }


class Reliance(NamedTuple):
    """A judge that a figure rests on, and how far calibration trusts it there."""

    judge: str
    task: str
    verdict: Verdict  # on the figure's slice
    overall: Verdict


class Figure(NamedTuple):
    name: catalog.Name
    estimate: Estimate
    cases: int
    judged_cases: int  # those in which a judge's label stands in for people's
    judges: list[Reliance]

    @property
    def rests_on(self) -> str:
        if self.name.is_of_trace:
            return "trace"
        return "judge" if self.judges else "human"

    def as_json(self) -> dict[str, Any]:
        basis = {"rests_on": self.rests_on, "judges": [judge._asdict() for judge in self.judges]}
        return self.estimate.as_json() | {"cases": self.cases, "judged_cases": self.judged_cases} | basis


class Conclusion(NamedTuple):
    finding: str
    next_step: str
    diagnosis: str | None = None


@dataclass
class Slice:
    name: str | None  # None: all cases
    scores: list[CaseScore]
    card: "Scorecard" = field(repr=False)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        names = set[str]().union(*(score.metrics for score in self.scores))
        return {name: figure for name in catalog.in_order(names) if (figure := self.figure(name))}

    def figure(self, name: str) -> Figure | None:
        scores = [score for score in self.scores if name in score.metrics]
        if not scores:
            return None
        parsed, values = catalog.parse(name), [score.metrics[name] for score in scores]
        if parsed.metric.yes_no:
            estimate: Estimate = rate(values, [1] * len(values))
        else:
            estimate = mean(values, (0, float("inf") if parsed.metric.group == "cost" else 1))
        return Figure(parsed, estimate, len(scores), *self.reliance(parsed, scores))

    def reliance(self, name: catalog.Name, scores: list[CaseScore]) -> tuple[int, list[Reliance]]:
        """In how many of these cases the metric rests on a judge, and on which."""
        judges, verdict = self.card.judges, self.card.verdict
        used = [s.attempt.judged_behind(name, self.card.level) for s in scores if s.attempt.judged]
        return sum(map(bool, used)), [
            Reliance(judges[t].name, t, verdict(judges[t], t, self.name), verdict(judges[t], t, None))
            for t in sorted(set[str]().union(*used))
        ]

    @cached_property
    def diagnosed(self) -> int:
        return sum(score.is_diagnosed for score in self.scores)

    @cached_property
    def diagnoses(self) -> Counter[str]:
        return Counter(finding.name for score in self.scores for finding in score.findings)

    @cached_property
    def layers(self) -> Counter[str]:
        """Each faulty case once, under the layer where its fault begins."""
        return Counter(score.findings[0].diagnosis.layer for score in self.scores if score.findings)

    def cases_with(self, diagnosis: str | None, layer: str | None) -> list[CaseScore]:
        """Those with this diagnosis, or whose fault begins in this layer, or else all, gravest first."""
        if layer:
            return [s for s in self.scores if s.findings and s.findings[0].diagnosis.layer == layer]
        if diagnosis:
            return [s for s in self.scores if any(finding.name == diagnosis for finding in s.findings)]
        order = {name: place for place, name in enumerate(DIAGNOSES)}
        return sorted(self.scores, key=lambda s: order[s.findings[0].name] if s.findings else len(order))

    @property
    def conclusion(self) -> Conclusion:
        found = self._conclusion()
        if not any(score.attempt.judged for score in self.scores):
            return found
        caveat = _("This rests on a judge's labels: see its verdict beside each figure.")
        return found._replace(next_step=f"{found.next_step} {caveat}")

    def _conclusion(self) -> Conclusion:
        if not self.diagnosed:
            return Conclusion(_("No case here has gold yet."), _("Have its cases labelled, or run a judge."))
        return self._commonest_fault() if self.layers else self._no_fault()

    def _no_fault(self) -> Conclusion:
        for name in (f"hit@{self.card.k}", "citation_precision"):
            if zeros := sum(score.metrics.get(name) == 0 for score in self.scores):
                finding = ngettext(
                    "%(metric)s is 0 in %(num)d case, though no label names a fault.",
                    "%(metric)s is 0 in %(num)d cases, though no label names a fault.",
                    zeros,
                    metric=catalog.parse(name).title,
                )
                next_step = _("Read those traces, and have their passages and citations graded.")
                return Conclusion(finding, next_step)
        finding = _("No fault was found. Cases with labels: %(cases)d.", cases=self.diagnosed)
        if any(score.attempt.answer.text and not score.attempt.is_labelled for score in self.scores):
            return Conclusion(finding, _("Have the remaining answers labelled."))
        return Conclusion(finding, _("Add harder cases, such as questions that users disliked."))

    def _commonest_fault(self) -> Conclusion:
        layer = max(LAYERS, key=self.layers.__getitem__)
        first = Counter(score.findings[0].name for score in self.scores if score.findings)
        name = max((name for name, d in DIAGNOSES.items() if d.layer == layer), key=first.__getitem__)
        tied = [translate(LAYERS[each][0]) for each in LAYERS if self.layers[each] == self.layers[layer]]
        where = (
            _("Faults begin equally often in %(layers)s", layers=_(", ").join(tied))
            if tied[1:]
            else translate(LAYERS[layer][1])
        )
        finding = ngettext(
            "%(where)s: %(faults)d of %(num)d case.",
            "%(where)s: %(faults)d of %(num)d cases.",
            self.diagnosed,
            where=where,
            faults=self.layers[layer] * len(tied),
        )
        return Conclusion(finding, translate(DIAGNOSES[name].check), name)

    def as_json(self) -> dict[str, Any]:
        return {
            "slice": self.name,
            "cases": len(self.scores),
            "metrics": {name: figure.as_json() for name, figure in self.figures.items()},
            "diagnoses": {name: self.diagnoses[name] for name in DIAGNOSES if self.diagnoses[name]},
        }


@dataclass
class Scorecard:
    run: Run
    corpus: str
    k: int
    level: Granularity
    scores: list[CaseScore]
    judges: Mapping[str, Rater]  # by the task that each fills in
    verdict: Callable[[Rater, str, str | None], Verdict]
    unanswered: int  # the project's cases that the run left out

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
        traces = [score.attempt.answer.trace for score in self.scores]
        found = {name: sorted({str(trace[name]) for trace in traces if name in trace}) for name in VERSIONS}
        return {name: values for name, values in found.items() if values}

    @cached_property
    def unjudged(self) -> dict[int, int]:
        """By case, how many of its top results nobody has graded. A replaced corpus is no longer labelled."""
        attempts = (s.attempt for s in self.scores if s.attempt.dossier.corpus == self.run.corpus)
        counts = {a.dossier.case.key: len(a.unjudged.intersection(a.ranked[: self.k])) for a in attempts}
        return {case: count for case, count in counts.items() if count}

    @cached_property
    def is_reranked(self) -> bool:
        return any(score.attempt.answer.reranked for score in self.scores)

    @property
    def held(self) -> int:
        return sum(score.attempt.held for score in self.scores)

    @property
    def graded_by_doc(self) -> int:
        """The cases that have no ranking scores at chunk level, since their gold names docs alone."""
        relevant = (score.attempt.relevant for score in self.scores)
        return sum(bool(r["doc"]) and not r["chunk"] for r in relevant) if self.level == "chunk" else 0

    @property
    def better_level(self) -> Granularity | None:
        """The doc level, where gold names docs alone and so leaves the chunk level empty."""
        by_chunk = any(score.attempt.relevant["chunk"] for score in self.scores)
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
