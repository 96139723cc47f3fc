"""What an import shows beforehand: its first cases as an expert will meet them, and what is missing."""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from annotator.formats.parsed import AnswerRecord, CaseRecord, Records, SourceRecord
from annotator.formats.read import nesting
from annotator.importing.batch import Batch
from annotator.importing.summary import ShownCase
from annotator.language import _, ngettext
from annotator.model.records import Dossier
from annotator.store import chunks
from annotator.text.quotes import letters
from annotator.text.words import folded

SHOWN = 3  # cases
_NAMED = 8


def first_cases(batch: Batch, records: Records) -> list[ShownCase]:
    shown = []
    rows: Sequence[CaseRecord | AnswerRecord] = records.cases or records.answers
    for row in rows[:SHOWN]:
        ref = row.ref if isinstance(row, CaseRecord) else row.case
        dossier = batch.dossier(ref)
        run = next((a.run or batch.options.run for a in records.answers if a.where == row.where), None)
        grades: dict[str, list[str]] = {}
        for label in records.labels:
            if label.where == row.where and label.role in ("fallback", "suggested") and not label.detail:
                source = label.source or SourceRecord()
                if label.label in ("complete", "yes") or label.task == "answerable":
                    named = source.text or source.id or source.doc_id or label.label
                    grades.setdefault(label.task or "", []).append(named or "")
        answer = next((answer for answer in dossier.answers if answer.run.name == run), None)
        given = row if isinstance(row, CaseRecord) else None
        shown.append(ShownCase(dossier.case, given, grades, answer, dossier.chunks))
    return shown


def first_rows(records: Records, count: int) -> Records:
    """The part of a large file that a page tries out."""
    rows = {row.where for rows in (records.cases, records.answers, records.labels) for row in rows[:count]}
    if records.cases:  # labels need the case beside them
        rows = {case.where for case in records.cases[:count]}
    return replace(
        records,
        chunks=records.chunks[:count],
        cases=[case for case in records.cases if case.where in rows],
        answers=[answer for answer in records.answers if answer.where in rows],
        labels=[label for label in records.labels if label.where in rows],
    )


def gaps(batch: Batch, records: Records) -> Iterator[str]:
    """Notes on what the file names and the project cannot show."""
    if not records.gold_corpus:
        yield from _passages_without_text(batch, records)
        yield from _docs_without_passages(batch, records)
    yield from _quotes_not_found(batch)


def _some(names: Collection[str | None]) -> str:
    return ", ".join(map(str, list(names)[:_NAMED])) + (", …" if len(names) > _NAMED else "")


def _passages_without_text(batch: Batch, records: Records) -> Iterator[str]:
    named = [(answer.case, hit) for answer in records.answers for hit in answer.retrieved if not hit.text]
    named += [(r.case, r.source) for r in records.labels if r.role == "fallback" and r.source and r.source.id]
    with_text: dict[int, set[str | None]] = {}
    bare: dict[str | None, SourceRecord] = {}
    for ref, passage in named:
        dossier = batch.dossier(ref)
        if dossier.case.key not in with_text:
            with_text[dossier.case.key] = _names_with_text(dossier)
        if (name := passage.id or passage.doc_id) not in with_text[dossier.case.key]:
            bare.setdefault(name, passage)
    bare = {n: p for n, p in bare.items() if p.id or not chunks.has_doc(batch.project, p.doc_id or "")}
    if not bare:
        return
    note = ngettext(
        "%(num)d passage has no text (%(names)s). People see it once the corpus is imported.",
        "%(num)d passages have no text (%(names)s). People see them once the corpus is imported.",
        len(bare),
        names=_some(bare),
    )
    others = (pair for passage in bare.values() for pair in nesting.paths(passage.metadata))
    if keys := dict.fromkeys(key for key, value in others if isinstance(value, str) and len(value) > 3):
        note += " " + _(
            "If one of these keys holds the text, name it (--column retrieved=COLUMN.KEY): %(keys).200s.",
            keys=", ".join(keys),
        )
    yield note


def _names_with_text(dossier: Dossier) -> set[str | None]:
    return {name for chunk in dossier.chunks.values() if chunk.text for name in (chunk.id, chunk.doc_id)}


def _docs_without_passages(batch: Batch, records: Records) -> Iterator[str]:
    """A misspelt doc can never be retrieved, so it would be missed, or pass as never leaked, for ever."""
    if chunks.next_key(batch.project) == 1:
        return
    graded = (label.source for label in records.labels if label.role != "judge")
    named = dict.fromkeys(s.doc_id for s in graded if s and s.doc_id and not (s.id or s.text))
    retrieved = {hit.doc_id for answer in records.answers for hit in answer.retrieved}
    if unknown := [doc for doc in named if doc not in retrieved and not chunks.has_doc(batch.project, doc)]:
        yield ngettext(
            "No passage belongs to %(num)d doc that the file names. Check its spelling: %(names)s.",
            "No passage belongs to %(num)d docs that the file names. Check their spelling: %(names)s.",
            len(unknown),
            names=_some(unknown),
        )


def _gist(text: str) -> str:
    return letters(folded(text))


def _quotes_not_found(batch: Batch) -> Iterator[str]:
    lost = {_gist(quote): (where, quote) for where, quote in batch.unplaced_quotes}
    for chunk in chunks.in_corpus(batch.project, batch.corpus) if lost else ():
        text = _gist(chunk.text or "")
        lost = {words: place for words, place in lost.items() if words not in text}
        if not lost:
            return
    if lost:
        yield ngettext(
            "%(num)d quote is in no passage that the project has: %(quotes).400s",
            "%(num)d quotes are in no passage that the project has: %(quotes).400s",
            len(lost),
            quotes="; ".join(f"“{quote[:60]}” ({where})" for where, quote in lost.values()),
        )
