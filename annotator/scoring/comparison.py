"""Two runs on the same cases: paired differences, the cases that got worse, and what was changed.

A metric is compared by the same rater on both sides, or not at all.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from annotator.language import _, translate
from annotator.metrics import catalog
from annotator.metrics.gaps import Gap, GapReason
from annotator.scoring import figures
from annotator.scoring.case_score import CaseScore
from annotator.scoring.changes import CasePair, Fall, WorseCase
from annotator.scoring.figures import CheckSummary, Reliance, RestsOn
from annotator.scoring.samples import CheckedMetric, Sample
from annotator.scoring.scorecard import Scorecard, Slice
from annotator.scoring.usage import VERSIONS
from annotator.stats.correction import CorrectedMean, joint_sign
from annotator.stats.intervals import Estimate, paired_mean


@dataclass(frozen=True)
class Difference:
    name: catalog.Name
    rests_on: RestsOn
    before: float
    after: float
    change: Estimate
    cases: int
    pairs: list[CasePair] = field(repr=False)  # all shared cases, as seen by the rater of both sides
    gaps: list[Gap]  # the cases that are left out, with the range that their change could have
    judges: list[Reliance]
    correction: CheckSummary | None = None
    corrected: CorrectedMean | None = field(default=None, repr=False)
    awaited: int = 0  # the cases of an unfinished check that still lack people's labels
    awaits_grades: bool = False  # it would be clear, but for new passages that nobody has graded
    direction: int = 0  # 1 where a headline metric is clearly better, -1 where it is clearly worse
    more_to_settle: int | None = None  # checked cases

    @property
    def left_out(self) -> dict[GapReason, int]:
        return figures.count_reasons(self.gaps)

    @property
    def interval(self) -> Estimate:
        return figures.clipped(self.change, -self.name.limits[1], self.name.limits[1])

    def as_json(self) -> dict[str, Any]:
        return self.interval.as_json() | {
            "before": self.before,
            "after": self.after,
            "cases": self.cases,
            "left_out": {reason.key: count for reason, count in self.left_out.items()},
            "rests_on": self.rests_on,
            "judges": [judge._asdict() for judge in self.judges],
            "check": self.correction and self.correction._asdict() | {"more_to_settle": self.more_to_settle},
            "clearly": (None, "better", "worse")[self.direction],
        }


@dataclass
class ComparedSlice:
    shown: Slice  # of the later run
    pairs: list[CasePair]
    samples: list[Sample]
    slices_read: int  # how many slices are looked at beside this one, itself included

    @cached_property
    def _unadjusted(self) -> dict[str, Difference]:
        names = catalog.in_order(set[str]().union(*(pair.after.measurements for pair in self.pairs)))
        return {name: found for name in names if (found := self.difference(name))}

    @cached_property
    def headlines(self) -> dict[str, Difference]:
        found = self._unadjusted
        names = catalog.headlines(self.shown.card.k, lambda name: found[name].cases if name in found else 0)
        return {name: self._concluded(name, len(names) * self.slices_read) for name in names}

    @property
    def differences(self) -> dict[str, Difference]:
        return self._unadjusted | self.headlines

    @property
    def by_judge(self) -> list[CaseScore]:
        """Both runs' scores, as the judge alone gives them."""
        return [score for pair in self.pairs for score in pair.by_judge]

    @cached_property
    def unchanged_only(self) -> list[str]:
        """The headline metrics that are not compared, since the answers that changed lack labels."""
        pairs = [pair.by_people for pair in self.pairs]
        names = catalog.headlines(self.shown.card.k, lambda name: sum(bool(p.values(name)) for p in pairs))
        return [name for name in names if name not in self._unadjusted]

    @property
    def awaited(self) -> int:
        """The cases of an unfinished check that still lack people's labels."""
        names = (*self.headlines, *self.unchanged_only)
        return max((CheckedMetric(name, self.pairs, self.samples).awaited for name in names), default=0)

    @property
    def unmeasured_groups(self) -> list[catalog.Group]:
        """The layers to which a headline metric applies, and in which none could be compared."""
        names = catalog.headlines(
            self.shown.card.k, lambda name: any(pair.change(name) is not None for pair in self.pairs)
        )
        compared = {found.name.metric.group for found in self.headlines.values()}
        groups = dict.fromkeys(catalog.parse(name).metric.group for name in names)
        return [group for group in groups if group not in compared]

    def difference(self, name: str) -> Difference | None:
        """By people, unless a judge stands in on either side: then by that judge on both."""
        parsed, check = catalog.parse(name), CheckedMetric(name, self.pairs, self.samples)
        if any(side.judged_tasks(parsed) for pair in self.pairs for side in pair):
            judges = self.shown.reliance(parsed, self.by_judge)
            by_judge = _paired(name, [pair.by_judge for pair in self.pairs], judges)
            if check.can_correct:
                return self._corrected(check, judges, by_judge)
            if by_judge:
                return replace(by_judge, awaited=check.awaited)
        found = _paired(name, [pair.by_people for pair in self.pairs], [])
        if found and figures.is_patchy(found.cases, found.gaps) and check.can_correct:
            return self._corrected(check, [], None)
        return None if found and _misses_the_changes(name, found) else found

    def _corrected(
        self, check: CheckedMetric, judges: list[Reliance], by_judge: Difference | None
    ) -> Difference:
        sides = check.mean(0), check.mean(1)
        change = sides[1].minus(sides[0])
        # One weight for all three, so that the two figures differ by exactly the change.
        before, after = (min(1, max(0, side.value_at(change.weight))) for side in sides)
        pairs = [
            p.by_judge if judges and p.key not in check.sample.cases else p.by_people for p in self.pairs
        ]
        return Difference(
            catalog.parse(check.name),
            "corrected" if judges else "human",
            before,
            after,
            change.estimate,
            check.speaks_for,
            pairs,
            [gap for pair in pairs if (gap := check.gap(pair.key, pair.change(check.name)))],
            judges,
            CheckSummary(len(check.checked), change.worth, by_judge.change.value if by_judge else None),
            change,
            check.awaited,
        )

    def _concluded(self, name: str, among: int) -> Difference:
        """The difference with its direction, if that is clear when `among` differences are read together."""
        found = self._unadjusted[name]
        sign = joint_sign(found.change, found.correction.checked if found.correction else found.cases, among)
        # It must also hold if each case that may hide a fault went the other way as far as it could.
        sides = zip(*found.pairs, strict=True)
        by_blanks = any(figures.only_blanks_are_measured(name, side) for side in sides)
        gaps = (gap for gap in found.gaps if by_blanks or gap.reason.may_hide_a_fault)
        doubtful = (gap.low if sign > 0 else gap.high for gap in gaps)
        if sign * ((found.after - found.before) * found.cases + sum(doubtful)) <= 0:
            sign = 0
        if sign and found.name.reads_grades and not found.correction:
            graded = _paired(name, [pair.without_ungraded for pair in found.pairs], [])
            if not graded or joint_sign(graded.change, graded.cases, among) != sign:
                return replace(found, awaits_grades=True)
        more = found.corrected.more_to_settle(among) if found.corrected and not sign else None
        return replace(found, direction=round(found.name.gain(sign)), more_to_settle=more)

    @cached_property
    def worse(self) -> list[WorseCase]:
        """The cases in which a quality metric fell: those with a new fault first, then by how far."""
        falls: dict[int, list[Fall]] = {}
        for name, found in self.differences.items():
            for pair in (each for each in found.pairs if found.name.is_quality and each.fell(name)):
                values = pair.values(name)
                if values and (not found.name.reads_grades or pair.without_ungraded.fell(name)):
                    by_judge = any(side.judged_tasks(found.name) for side in pair)
                    falls.setdefault(pair.key, []).append(Fall(name, *values, by_judge))
        cases = [WorseCase.of(pair, falls[pair.key]) for pair in self.pairs if pair.key in falls]
        return sorted(
            cases, key=lambda case: (not case.new_findings, -sum(abs(f.after - f.before) for f in case.falls))
        )


def _misses_the_changes(name: str, found: Difference) -> bool:
    """Whether it rests mostly on unchanged answers. Their labels are reused, so they cannot differ."""
    changed = [pair for pair in found.pairs if pair.is_changed]
    compared = sum(pair.values(name) is not None for pair in changed)
    if found.name.metric.group == "retrieval" or 2 * compared >= found.cases:
        return False
    gaps = [(p, gap) for p in changed if isinstance(gap := p.change(name), Gap) and gap.reason.awaits_labels]
    lost = sum(any(isinstance(side.get(name), float) for side in pair) for pair, _gap in gaps)
    return lost > compared or (not compared and figures.is_patchy(found.cases, (gap for _pair, gap in gaps)))


def _paired(name: str, pairs: list[CasePair], judges: list[Reliance]) -> Difference | None:
    values = [both for pair in pairs if (both := pair.values(name))]
    if not values:
        return None
    parsed, (before, after) = catalog.parse(name), zip(*values, strict=True)
    change = paired_mean(after, before)
    return Difference(
        parsed,
        "judge" if judges else "trace" if parsed.is_of_trace else "human",
        sum(before) / len(values),
        sum(after) / len(values),
        Estimate(change.value) if judges else change,
        len(values),
        pairs,
        [gap for pair in pairs if isinstance(gap := pair.change(name), Gap)],
        judges,
    )


class VersionChange(NamedTuple):
    title: str
    before: str
    after: str


@dataclass
class RunComparison:
    baseline: Scorecard
    card: Scorecard
    samples: list[Sample]  # the checks of either run

    @cached_property
    def slices(self) -> dict[str | None, ComparedSlice]:
        before = {score.case.key: score for score in self.baseline.scores}
        return {
            name: ComparedSlice(
                shown,
                [
                    CasePair(shown.for_totals(before[s.case.key]), s)
                    for s in shown.counted
                    if s.case.key in before
                ],
                self.samples,
                1 if name is None else len(self.card.slices) - 1,
            )
            for name, shown in self.card.slices.items()
        }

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
        if leaks := sum(pair.change("forbidden_retrieved") == 1 for pair in self.slices[None].pairs):
            found.append(
                _("Cases in which only this run retrieved a forbidden document: %(cases)d.", cases=leaks)
            )
        if alone := len(self.baseline.scores) + len(self.card.scores) - 2 * len(self.slices[None].pairs):
            found.append(_("Cases that only one run answered are left out: %(cases)d.", cases=alone))
        return found

    def as_json(self) -> dict[str, Any]:
        whole = self.slices[None]
        return {
            "baseline": self.baseline.run.name,
            "changed": [change._asdict() for change in self.changes],
            "warnings": self.warnings,
            "headlines": list(whole.headlines),
            "worse": [
                {"case_id": case.pair.after.case.id, "metrics": [fall.name for fall in case.falls]}
                for case in whole.worse
                if not case.is_hidden
            ],
            "worse_hidden": sum(case.is_hidden for case in whole.worse),
            "slices": [
                {"slice": name, "metrics": {n: found.as_json() for n, found in each.differences.items()}}
                for name, each in self.slices.items()
            ],
        }
