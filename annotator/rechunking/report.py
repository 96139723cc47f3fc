"""What an import says about evidence: how much followed its text, and which pieces wait for review."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import NamedTuple

from annotator.language import N_, _, ngettext, translate
from annotator.model.records import Case, Chunk
from annotator.store.evidence import Fate, Piece

MOST_LINES = 20
FATES: dict[Fate, str] = {
    "split": N_("split"),
    "edited": N_("edited"),
    "removed": N_("removed"),
    "doc_removed": N_("its document was removed"),
    "no_text": N_("its text was never imported"),
    "disputed": N_("still disputed"),
    "text_added": N_("new text stands beside the evidence"),
    "may_answer": N_("new text may answer it"),
}


class CarriedEvidence(NamedTuple):
    piece: Piece
    case: Case
    source: Chunk
    now_in: list[Chunk]  # empty where it waits for review

    def __str__(self) -> str:
        quote = f" “{shorten(self.piece.quote, 200, placeholder='…')}”" if self.piece.quote else ""
        name = self.source.doc_id if self.piece.fate == "doc_removed" else self.source.id
        return f"{self.case.id}: {name}{quote} ({translate(FATES[self.piece.fate])})"


@dataclass
class CarryReport:
    outcomes: list[CarriedEvidence] = field(default_factory=list)

    @property
    def waiting(self) -> int:
        return sum(not outcome.now_in for outcome in self.outcomes)

    def notes(self) -> list[str]:
        lines = [str(outcome) for outcome in self.outcomes if not outcome.now_in]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [_("… and %(number)d more.", number=len(lines) - MOST_LINES)]
        return self._counts() + lines

    def _counts(self) -> list[str]:
        followed = len(self.outcomes) - self.waiting
        counts = [
            ngettext(
                "%(num)d piece of evidence followed its text into the new version.",
                "%(num)d pieces of evidence followed their text into the new version.",
                followed,
            ),
            ngettext(
                "%(num)d piece of evidence waits for review. Its case is held out of the export.",
                "%(num)d pieces of evidence wait for review. Their cases are held out of the export.",
                self.waiting,
            ),
        ]
        return [line for line, count in zip(counts, (followed, self.waiting), strict=True) if count]
