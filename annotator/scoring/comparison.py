"""Two runs on the same cases: paired differences, the cases that got worse, and what was changed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from annotator.language import _, translate
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.model.records import Run
from annotator.scoring.diagnosis import Finding
from annotator.scoring.scorecard import CaseScore, Conclusion, Reliance, Scorecard
from annotator.scoring.scorer import Scorer
from annotator.scoring.usage import VERSIONS
from annotator.stats.intervals import Estimate, paired_mean


class CasePair(NamedTuple):
    before: CaseScore
    after: CaseScore

    def fell(self, name: str) -> bool:
        before, after = self.before.metrics.get(name), self.after.metrics.get(name)
        if before is None or after is None:
            return False
        return catalog.parse(name).gain(after - before) < -catalog.ROUNDING

    @property
    def fallen(self) -> list[str]:
        return [name for name in self.after.metrics if self.fell(name) and catalog.parse(name).is_quality]

    @property
    def new_findings(self) -> list[Finding]:
        known = {finding.name for finding in self.before.findings}
        return [finding for finding in self.after.findings if finding.name not in known]


class Difference(NamedTuple):
    name: catalog.Name
    before: float
    after: float
    change: Estimate
    cases: int
    judges: list[Reliance]

    @property
    def direction(self) -> int:
        """1 where the run is clearly better, -1 where clearly worse."""
        return round(self.name.gain(self.change.sign))

    def as_json(self) -> dict[str, Any]:
        told = {"before": self.before, "after": self.after, "cases": self.cases}
        return self.change.as_json() | told | {"judges": [judge._asdict() for judge in self.judges]}


class VersionChange(NamedTuple):
    title: str
    before: str
    after: str


@dataclass
class RunComparison:
    baseline: Scorecard
    card: Scorecard

    @cached_property
    def _before(self) -> dict[int, CaseScore]:
        return {score.case.key: score for score in self.baseline.scores}

    def pairs(self, slice: str | None = None) -> list[CasePair]:
        scores = self.card.slices[slice].scores
        return [CasePair(self._before[s.case.key], s) for s in scores if s.case.key in self._before]

    def difference(self, name: str, slice: str | None = None) -> Difference | None:
        pairs = [p for p in self.pairs(slice) if name in p.before.metrics and name in p.after.metrics]
        if not pairs:
            return None
        before, after = [p.before.metrics[name] for p in pairs], [p.after.metrics[name] for p in pairs]
        parsed, judges = catalog.parse(name), []
        for card, scores in zip((self.baseline, self.card), zip(*pairs, strict=True), strict=True):
            judges += card.slices[slice].reliance(parsed, list(scores))[1]
        means = sum(before) / len(pairs), sum(after) / len(pairs)
        change = paired_mean(after, before)
        if parsed.metric.group != "cost" and change.low is not None and change.high is not None:
            change = Estimate(change.value, max(-1, change.low), min(1, change.high))
        return Difference(parsed, *means, change, len(pairs), list(dict.fromkeys(judges)))

    def differences(self, slice: str | None = None) -> dict[str, Difference]:
        names = catalog.in_order(set[str]().union(*(pair.after.metrics for pair in self.pairs(slice))))
        return {name: found for name in names if (found := self.difference(name, slice))}

    def worse(self, slice: str | None = None) -> list[CasePair]:
        """Those with a new fault first, then by how many of their metrics fell."""
        fallen = ((pair, len(pair.fallen)) for pair in self.pairs(slice))
        ranked = sorted(fallen, key=lambda entry: (not entry[0].new_findings, -entry[1]))
        return [pair for pair, count in ranked if count]

    @cached_property
    def changes(self) -> list[VersionChange]:
        def versions(card: Scorecard) -> dict[str, str]:
            logged = {translate(title): card.versions.get(name, ["—"]) for name, title in VERSIONS.items()}
            return {title: ", ".join(values) for title, values in logged.items()} | {_("Corpus"): card.corpus}

        before, after = versions(self.baseline), versions(self.card)
        changed = (name for name in after if before[name] != after[name])
        return [VersionChange(name, before[name], after[name]) for name in changed]

    @property
    def warnings(self) -> list[str]:
        found = []
        if len(self.changes) > 1:
            found.append(
                _("Several things changed at once, so no difference can be put down to one of them.")
            )
        if self.baseline.run.corpus != self.card.run.corpus:
            found.append(_("The runs used different corpus versions, so each is scored against other gold."))
        if alone := len(self.baseline.scores) + len(self.card.scores) - 2 * len(self.pairs()):
            found.append(_("Cases that only one run answered are left out: %(cases)d.", cases=alone))
        return found

    def conclusion(self, differences: dict[str, Difference]) -> Conclusion:
        quality = [found for found in differences.values() if found.name.is_quality]
        if not quality:
            return Conclusion(_("These runs share no scored case."), _("Have both runs' answers labelled."))

        def groups(direction: int) -> str:
            moved = (found.name.metric.group for found in quality if found.direction == direction)
            return _(", ").join(translate(catalog.GROUPS[group]) for group in dict.fromkeys(moved))

        better, worse = groups(1), groups(-1)
        sentences = [_("Clearly worse: %(layers)s.", layers=worse)] if worse else []
        sentences += [_("Clearly better: %(layers)s.", layers=better)] if better else []
        if not sentences:
            unclear = _("More labelled cases would narrow the intervals.")
            return Conclusion(_("No difference in quality is clear."), unclear)
        meaning = _("A difference is clear where its 95%% interval leaves out zero.")
        return Conclusion(" ".join(sentences), meaning)

    def as_json(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline.run.name,
            "changed": [change._asdict() for change in self.changes],
            "warnings": self.warnings,
            "worse": [{"case_id": pair.after.case.id, "metrics": pair.fallen} for pair in self.worse()],
            "slices": [
                {
                    "slice": slice,
                    "metrics": {name: d.as_json() for name, d in self.differences(slice).items()},
                }
                for slice in self.card.slices
            ],
        }


def compare(
    scorer: Scorer, baseline: Run, run: Run, k: int, level: Granularity | None = None
) -> RunComparison:
    before, after = scorer.score(baseline, k, level), scorer.score(run, k, level)
    if before.level != after.level:
        return compare(scorer, baseline, run, k, "doc")
    return RunComparison(before, after)
