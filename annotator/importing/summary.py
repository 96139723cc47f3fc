"""What an import did, or would do."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.formats.parsed import CaseRecord
from annotator.language import _, ngettext
from annotator.model.records import Answer, Case, Chunk, Source


class Correction(NamedTuple):
    """A field of a known case that the file changes."""

    case: str
    field: str
    before: str
    after: str


@dataclass
class ShownCase:
    """A case in the preview. Its gold is only what the file gives, so that a lead who labels stays blind."""

    case: Case
    given: CaseRecord | None
    grades: dict[str, list[str]]  # by task: the chunks or docs that the file lists, or its value
    answer: Answer | None
    chunks: dict[int, Chunk]

    def name(self, source: Source) -> str:
        if isinstance(source, str):
            return source
        chunk = self.chunks[source]
        parts = (None if chunk.id == f"text-{chunk.hash}" else chunk.id, chunk.doc_id, chunk.title)
        return " · ".join(dict.fromkeys(filter(None, parts)))

    def text(self, source: Source) -> str | None:
        return self.chunks[source].text if isinstance(source, int) else None

    @property
    def passages(self) -> list[Source]:
        """What was retrieved, then whatever else is cited."""
        answer = self.answer
        found = [*(hit.source for hit in answer.retrieved), *answer.context, *answer.cited] if answer else []
        return list(dict.fromkeys(found))


@dataclass
class Summary:
    added: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    waiting: int = 0  # pieces of evidence that did not follow into a new corpus version
    left_out: int = 0  # labels whose claim or key point the project lacks, so that a repeat may bring them
    is_repeat: bool = False
    is_dry_run: bool = False
    corrections: list[Correction] = field(default_factory=list)
    first_cases: list[ShownCase] = field(default_factory=list)  # only in a dry run

    def __str__(self) -> str:
        if self.is_repeat:
            return _(
                "Nothing new: this was already imported. Whatever has changed since then stays, unless "
                "you let the file hold (--overwrite)."
            )
        added = self.added
        parts = {
            "cases": ngettext("%(num)d case", "%(num)d cases", added["cases"]),
            "changed": ngettext("changes to %(num)d case", "changes to %(num)d cases", added["changed"]),
            "chunks": ngettext("%(num)d chunk", "%(num)d chunks", added["chunks"]),
            "answers": ngettext("%(num)d answer", "%(num)d answers", added["answers"]),
            "traces": ngettext("a log of %(num)d trace", "a log of %(num)d traces", added["traces"]),
            "lists": ngettext(
                "the expected answer or key points of %(num)d case",
                "the expected answers or key points of %(num)d cases",
                added["lists"],
            ),
            "labels": ngettext("%(num)d label", "%(num)d labels", added["labels"]),
            "rulings": ngettext("%(num)d ruling", "%(num)d rulings", added["rulings"]),
        }
        what = _(", ").join(text for name, text in parts.items() if added[name])
        if not what and self.corrections:
            what = ngettext("%(num)d correction", "%(num)d corrections", len(self.corrections))
        if not what:
            return _("Nothing new: all of it was there already.")
        return (
            _("It would import %(what)s.", what=what)
            if self.is_dry_run
            else _("Imported %(what)s.", what=what)
        )
