"""Which item an imported label is about."""

import re

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import OWN_CLAIMS, LabelRecord, SourceRecord
from annotator.importing.batch import Batch
from annotator.importing.case_ids import called
from annotator.importing.sources import hash_of, may_be
from annotator.language import _
from annotator.model.corpus_versions import points_for
from annotator.model.records import Answer, Claim, Dossier, Item, Source
from annotator.model.tasks import EVIDENCE_LEVELS, Task
from annotator.store import chunks
from annotator.text.claims import is_renumbered
from annotator.text.markers import without_markers
from annotator.text.quotes import letters
from annotator.text.words import normalised


class NoSuchPart(Exception):
    """The label is on a claim or a tool's key point, known by its words, that the project lacks."""


def item_for(batch: Batch, dossier: Dossier, task: Task, record: LabelRecord) -> Item:
    case = dossier.case.key
    if task.level == "case":
        return Item(task.name, case)
    if task.level in EVIDENCE_LEVELS:
        return Item(task.name, case, source=_evidence(batch, dossier, task, record))
    answer = answer_of(dossier, record.run or batch.options.run, record.answer_text)
    if task.level == "answer":
        return Item(task.name, case, answer.key)
    if task.level == "point":
        return Item(task.name, case, answer.key, point=_point(dossier, answer, record))
    if task.level == "claim":
        return Item(task.name, case, answer.key, _claim_of(batch, answer, record).key)
    if record.claim is None and record.claim_text is None:
        return _citation_without_claim(dossier, answer, task, record)
    claim = _claim_of(batch, answer, record)
    return Item(task.name, case, answer.key, claim.key, _cited(dossier, claim.citations, record.source))


def is_judges(batch: Batch, record: LabelRecord) -> bool:
    return (record.provenance.origin if record.provenance else record.role or batch.options.role) == "judge"


def _evidence(batch: Batch, dossier: Dossier, task: Task, record: LabelRecord) -> Source:
    given = record.source or SourceRecord()
    if task.level == "doc":
        if not given.doc_id:
            raise Refused(_("A label for %(task)s needs a doc_id.", task=task.name))
        source = batch.sources.resolve(dossier, SourceRecord(doc_id=given.doc_id), batch.corpus)
    elif not (given.id or given.text or given.hash):
        raise Refused(_("A label for %(task)s needs a chunk_id.", task=task.name))
    else:
        name = record.run or batch.options.run
        answer = next((answer for answer in dossier.answers if answer.run.name == name), None)
        if answer:
            retrieved = [hit.source for hit in answer.retrieved]
            source = batch.sources.resolve(dossier, given, answer.run.corpus, retrieved)
        else:
            source = batch.sources.resolve(dossier, given, _corpus_meant(batch, dossier, record, given))
    # A doc that is in the pool through its chunks needs no question of its own.
    is_new_question = isinstance(source, int) or source not in map(dossier.doc_of, dossier.chunks)
    # A judge's labels make no work for people.
    if is_new_question and not is_judges(batch, record):
        batch.sources.ask(dossier, source)
    return source


def _corpus_meant(batch: Batch, dossier: Dossier, record: LabelRecord, given: SourceRecord) -> int:
    """An id from before the corpus changed must not be taken for today's chunk of that id."""
    if batch.options.corpus or batch.corpus == 1:
        return batch.corpus
    versions = chunks.keys_by_version(batch.project)
    if record.provenance and record.provenance.corpus in versions:
        return versions[record.provenance.corpus]
    hash = hash_of(given)
    known = [chunk for chunk in dossier.chunks.values() if may_be(chunk, given, hash)]
    if (listed := chunks.listed(batch.project, batch.corpus, given.id or "")) and may_be(listed, given, hash):
        known.append(listed)
    if len({chunk.corpus for chunk in known}) > 1 and len({chunk.hash for chunk in known}) > 1:
        message = _(
            "The chunk “%(id)s” has had other text in another corpus version. Say which version is "
            "meant (--corpus).",
            id=given.id,
        )
        raise Refused(message)
    return max((chunk.corpus for chunk in known), default=batch.corpus)


def answer_of(dossier: Dossier, run: str | None, text: str | None = None) -> Answer:
    answers = [answer for answer in dossier.answers if run in (None, answer.run.name)]
    if answers and text is not None:
        answers = [answer for answer in answers if normalised(answer.text or "") == normalised(text)]
        if not answers:
            raise Refused(
                _(
                    "It judges another answer than the project has for “%(id)s”. Import it as a run.",
                    id=called(dossier.case),
                )
            )
    if len(answers) == 1:
        return answers[0]
    if answers:
        raise Refused(
            _("The case “%(id)s” has answers from several runs. Name one (--run).", id=called(dossier.case))
        )
    if run:
        raise Refused(
            _("The run “%(run)s” has no answer to the case “%(id)s”.", run=run, id=called(dossier.case))
        )
    raise Refused(_("The case “%(id)s” has no answer yet. Import the run first.", id=called(dossier.case)))


def _claim(answer: Answer, position: int | None, text: str | None = None) -> Claim:
    """The claim with this number, these words, or both. Words count for more than a number."""

    def is_numbered(claim: Claim) -> bool:
        return position is not None and claim.position == position and text in (None, claim.text)

    found = next(filter(is_numbered, answer.claims), None)
    if found is None:
        ever = answer.claims + answer.replaced_claims
        found = next(filter(is_numbered, ever), None) or _with_words(answer.claims, text)
        if found is None and text is None:
            last = sum(claim.position is not None for claim in ever)
            raise Refused(_("Say which claim this is, by its text or from 1 to %(last)d.", last=last))
    if found is None:
        raise NoSuchPart
    return found


def _with_words(claims: list[Claim], text: str | None) -> Claim | None:
    """Bullets, emphasis and citation markers make no other claim."""
    if text is None:
        return None
    alike = [claim for claim in claims if claim.text == text]
    alike = alike or [claim for claim in claims if _words(claim.text) == _words(text) != ""]
    if len(alike) > 1:
        raise Refused(
            _("The answer says “%(text).80s” more than once. Give the claim's number too.", text=text)
        )
    return alike[0] if alike else None


def _words(text: str) -> str:
    # The signs and points of numbers count: -1.5 is not 15.
    bare = without_markers(text)
    return letters(bare) + "".join(re.findall(r"(?<=\d)[.,](?=\d)|-(?=\d)", bare))


def _claim_of(batch: Batch, answer: Answer, record: LabelRecord) -> Claim:
    claim = _claim(answer, record.claim, record.claim_text)
    is_by_number = record.claim_text is None and not batch.options.renumbered
    if (
        is_by_number
        and not answer.trace.get(OWN_CLAIMS)
        and is_renumbered(answer.text or "", claim.position, claim.start, claim.end)
    ):
        raise Refused(
            _(
                "Claim %(number)s is “%(text).80s”, but version 0.1.0 gave that number to other words. "
                "Name each claim by its text (--column claim_text=COLUMN), or say that the numbers are "
                "today's (--renumbered).",
                number=record.claim,
                text=claim.text,
            )
        )
    return claim


def _point(dossier: Dossier, answer: Answer, record: LabelRecord) -> str:
    given = record.key_point
    ever = [point for points in dossier.point_lists for point in points.points]
    held_to = points_for(dossier, answer.key).points
    by_place = {str(position): point.id for position, point in enumerate(held_to, 1)}
    ids = {point.text: point.id for point in (*ever, *held_to)} | by_place | {p.id: p.id for p in ever}
    if given not in ids:
        if record.role == "judge":
            raise NoSuchPart
        message = _(
            "The case “%(id)s” has no key point “%(point)s”.", id=called(dossier.case), point=given or ""
        )
        raise Refused(message)
    return ids[given]


def _citation_without_claim(dossier: Dossier, answer: Answer, task: Task, record: LabelRecord) -> Item:
    source = _cited(dossier, answer.cited, record.source)
    item = Item(task.name, dossier.case.key, answer.key, None, source)
    if source in answer.cited_as_whole:
        return item
    citing = [claim.position for claim in answer.claims if source in claim.citations]
    return replace(item, claim=_claim(answer, citing[0] if len(citing) == 1 else None).key)


def _cited(dossier: Dossier, cited: list[Source], given: SourceRecord | None) -> Source:
    def meant(source: Source) -> bool:
        if given is None:
            return True
        if isinstance(source, int) and (given.id or given.text or given.hash):
            return may_be(dossier.chunks[source], given, hash_of(given))
        return dossier.doc_of(source) == (given.doc_id or given.id)

    found = list(filter(meant, cited))
    if len(found) != 1:
        names = (dossier.chunks[source].id if isinstance(source, int) else source for source in cited)
        message = _("Name one of the sources that are cited here: %(names)s.", names=", ".join(names) or "–")
        raise Refused(message)
    return found[0]
