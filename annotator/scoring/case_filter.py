"""The cases behind a count on a run's page."""

from typing import NamedTuple

from annotator.metrics.gaps import Gap
from annotator.scoring.case_score import CaseScore
from annotator.scoring.diagnosis import DIAGNOSES

UNKNOWN_LAYER = "unknown"
_GRAVITY = {name: place for place, name in enumerate(DIAGNOSES)}


class CaseFilter(NamedTuple):
    """At most one of these is set. With none, every case is chosen."""

    diagnosis: str | None = None
    layer: str | None = None  # where the fault begins
    not_measured: str | None = None  # a layer
    left_out: str | None = None  # a metric

    def matches(self, score: CaseScore) -> bool:
        if self.diagnosis:
            return any(finding.name == self.diagnosis for finding in score.findings)
        if self.layer:
            return bool(score.findings) and (score.findings[0].layer or UNKNOWN_LAYER) == self.layer
        if self.not_measured:
            return self.not_measured in score.not_measured
        return not self.left_out or isinstance(score.get(self.left_out), Gap)

    def split(self, scores: list[CaseScore]) -> tuple[list[CaseScore], int]:
        """Those to list, gravest first, and how many more match by a judge's labels that are hidden."""
        matching = [score for score in scores if self.matches(score)]
        listed = [score for score in matching if not score.is_hidden or self._shows_hidden(score)]
        return sorted(listed, key=_gravity), len(matching) - len(listed)

    def _shows_hidden(self, score: CaseScore) -> bool:
        """Only where being listed says nothing about the judge's labels."""
        return not any(self) or (not self.left_out and not self.not_measured and self.matches(score.visible))


def _gravity(score: CaseScore) -> tuple[int, bool]:
    shown = score.visible
    return _GRAVITY[shown.findings[0].name] if shown.findings else len(_GRAVITY), not shown.not_measured
