"""What differs between two runs' answers to one case."""

from dataclasses import replace
from typing import NamedTuple

from msgspec import structs

from annotator.metrics.catalog import ROUNDING, parse
from annotator.metrics.gaps import Gap, GapReason, MetricValue
from annotator.metrics.graded_answer import GradedAnswer
from annotator.model.records import Answer, Claim, Source
from annotator.scoring.case_score import CaseScore
from annotator.scoring.diagnosis import Finding
from annotator.text.markers import without_markers

FEW_CLAIMS = 3


class CasePair(NamedTuple):
    before: CaseScore
    after: CaseScore

    @property
    def key(self) -> int:
        return self.after.case.key

    @property
    def is_changed(self) -> bool:
        before, after = self.before.graded, self.after.graded
        return before.text != after.text or before.answer.context != after.answer.context

    @property
    def by_people(self) -> "CasePair":
        return CasePair(self.before.by_people, self.after.by_people)

    @property
    def by_judge(self) -> "CasePair":
        return CasePair(self.before.by_judge, self.after.by_judge)

    @property
    def without_ungraded(self) -> "CasePair":
        """Each side without the passages that only it has and that nobody has graded.

        They count as not relevant, though they may be the better ones (Sakai's condensed lists, 2007).
        """
        return CasePair(_condensed(self.before, self.after), _condensed(self.after, self.before))

    def fell(self, name: str) -> bool:
        values = self.values(name)
        return values is not None and parse(name).gain(values[1] - values[0]) < -ROUNDING

    def values(self, name: str) -> tuple[float, float] | None:
        before, after = self.before.get(name), self.after.get(name)
        return (before, after) if isinstance(before, float) and isinstance(after, float) else None

    def lacking(self, name: str, gap: Gap) -> CaseScore:
        """The side from which the change has this gap."""
        found = self.after.get(name)
        return self.after if isinstance(found, Gap) and found.reason is gap.reason else self.before

    def change(self, name: str) -> MetricValue:
        """After minus before. A gap on either side makes it a gap, with the range that it could have."""
        before, after = self.before.get(name), self.after.get(name)
        if before is None or after is None:
            return None
        if not isinstance(before, Gap) and not isinstance(after, Gap):
            return after - before
        reasons = {side.reason for side in (before, after) if isinstance(side, Gap)}
        (least, most), (low, high) = (
            side[1:] if isinstance(side, Gap) else (side, side) for side in (before, after)
        )
        return Gap(next(reason for reason in GapReason if reason in reasons), low - most, high - least)


def _condensed(score: CaseScore, other: CaseScore) -> CaseScore:
    graded, answer = score.graded, score.graded.answer
    known = {*other.graded.fetched, *graded.grades["chunk"], *(h for n in graded.needs for h in n.holders)}
    docs = graded.grades["doc"] if "doc" in (score.method.level, graded.level) else {}
    new = {
        source
        for source in answer.sources
        if source not in known and graded.dossier.doc_of(source) not in docs
    }
    if not new:
        return score

    def kept(sources: list[Source]) -> list[Source]:
        return [source for source in sources if source not in new]

    answer = structs.replace(
        answer,
        retrieved=[hit for hit in answer.retrieved if hit.source not in new],
        reranked=answer.reranked and [hit for hit in answer.reranked if hit.source not in new],
        context=kept(answer.context),
        citations=kept(answer.citations),
        claims=[structs.replace(claim, citations=kept(claim.citations)) for claim in answer.claims],
    )
    return replace(score, graded=replace(graded, answer=answer))


class Fall(NamedTuple):
    """One metric that got worse in one case."""

    name: str
    before: float
    after: float
    by_judge: bool


class WorseCase(NamedTuple):
    pair: CasePair
    falls: list[Fall]
    is_hidden: bool  # only a judge's hidden labels say that it got worse

    @classmethod
    def of(cls, pair: CasePair, falls: list[Fall]) -> "WorseCase":
        visible = [fall for fall in falls if not (fall.by_judge and pair.key in pair.after.method.hidden)]
        return cls(pair, visible, is_hidden=not visible)

    @property
    def shown(self) -> list[CaseScore]:
        """The scores whose labels a reader of this case gets to know."""
        if self.is_hidden:
            return []
        by_judge = any(fall.by_judge for fall in self.falls)
        return [*self.pair, *(self.pair.by_judge if by_judge else ())]

    @property
    def new_findings(self) -> list[Finding]:
        known = {finding.name for finding in self.pair.before.visible.findings}
        return [finding for finding in self.pair.after.visible.findings if finding.name not in known]


def claims_only_in(answer: Answer, other: Answer) -> set[int]:
    """The keys of the claims that the other answer lacks, white space and citation markers aside.

    None are given where two long answers share no claim, since marking every one would show nothing.
    """

    def words(claim: Claim) -> str:
        return "".join(without_markers(claim.text).split())

    known = set(map(words, other.claims))
    changed = {claim.key for claim in answer.claims if words(claim) not in known}
    return (
        set()
        if len(changed) == len(answer.claims) and min(len(changed), len(known)) > FEW_CLAIMS
        else changed
    )


def passages_only_in(graded: GradedAnswer, other: GradedAnswer) -> set[Source]:
    """Passages are compared by their text, which outlasts a new corpus version."""

    def texts(side: GradedAnswer) -> dict[Source, Source]:
        return {source: side.dossier.text_of(source) or source for source in side.answer.context}

    known = set(texts(other).values())
    return {source for source, text in texts(graded).items() if text not in known}
