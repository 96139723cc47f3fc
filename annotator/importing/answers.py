"""Importing a run: each answer with its whole trace, cut into claims that are tied to what they cite."""

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import AnswerRecord, ClaimRecord, SourceRecord
from annotator.formats.read.lines import at
from annotator.formats.read.options import counted
from annotator.importing.batch import Batch
from annotator.language import _
from annotator.model.items import passages_to_grade
from annotator.model.records import Answer, Ask, Claim, Dossier, Hit, Run, Source, Step
from annotator.store import asks, runs
from annotator.text.claims import cited_by, sentences


def split(records: list[AnswerRecord]) -> list[list[ClaimRecord]]:
    """Each answer's claims: its own with their offsets, or else its sentences."""
    return [_claims_of(record.text or "", record.claims) for record in records]


def _claims_of(text: str, given: list[ClaimRecord] | None) -> list[ClaimRecord]:
    if given is None:
        return [ClaimRecord(text[start:end], None, start, end) for start, end in sentences(text)]
    placed, end = [], 0
    for claim in given:
        start = text.find(claim.text, end)
        if claim.start is None and start >= 0:
            end = start + len(claim.text)
            claim = replace(claim, start=start, end=end)
        placed.append(claim)
    return placed


def add(batch: Batch, records: list[AnswerRecord], claims: list[list[ClaimRecord]]) -> None:
    known_runs = {run.name: run for run in runs.load(batch.project).values()}
    first_key = runs.next_answer_key(batch.project)
    added: list[tuple[int, Answer]] = []
    first: list[Ask] = []
    for record, its_claims in zip(counted(records, batch.options.progress), claims, strict=True):
        with at(record.where):
            name = record.run or batch.options.run
            if not name:
                raise Refused(_("Give the run a name (--name)."))
            if name not in known_runs:
                known_runs[name] = runs.add(batch.project, name, batch.corpus)
            dossier = batch.dossier(record.case)
            answer = _answer(batch, dossier, known_runs[name], record, its_claims, first_key + len(added))
            earlier = next((other for other in dossier.answers if other.run == answer.run), None)
            if earlier and _gist(earlier) != _gist(answer):
                if earlier.key >= first_key:
                    message = _(
                        "The file answers the case “%(id)s” twice. A run has one answer for each case.",
                        id=dossier.case.id,
                    )
                    raise Refused(message)
                message = _(
                    "The run “%(run)s” already has another answer or trace for the case “%(id)s”. An answer "
                    "never changes: import this one under a new run name.",
                    run=name,
                    id=dossier.case.id,
                )
                raise Refused(message)
        if not earlier:
            # People are asked about a case's first answer. A later run costs them nothing until it is asked.
            if not dossier.answers and not dossier.case.log:
                _pool(batch, dossier, answer)
                first.append(Ask(Step(dossier.case.key, answer.key)))
            dossier.answers.append(answer)
            added.append((dossier.case.key, answer))
    batch.sources.flush()
    runs.add_answers(batch.project, added)
    asks.add(batch.project, first)
    batch.summary.added["answers"] += len(added)


def _gist(answer: Answer) -> tuple[object, ...]:
    stages = ([hit.source for hit in hits] for hits in (answer.retrieved, answer.reranked or []))
    return (answer.text, *stages, answer.context, answer.citations)


def _pool(batch: Batch, dossier: Dossier, answer: Answer) -> None:
    for source in passages_to_grade(answer):
        batch.sources.ask(dossier, source)


def _answer(
    batch: Batch, dossier: Dossier, run: Run, record: AnswerRecord, claims: list[ClaimRecord], key: int
) -> Answer:
    seen: dict[Source, None] = {}

    def resolve(given: str | SourceRecord) -> Source:
        source = batch.sources.resolve_cited(dossier, given, run.corpus, seen)
        if not isinstance(given, str):
            seen[source] = None
        return source

    def hits(given: list[SourceRecord]) -> list[Hit]:
        return [Hit(resolve(source), source.score) for source in given]

    retrieved = hits(record.retrieved)
    reranked = None if record.reranked is None else hits(record.reranked)
    if record.context is None:
        context = [hit.source for hit in (retrieved if reranked is None else reranked)]
    else:
        context = list(map(resolve, record.context))
    citations = list(map(resolve, record.citations))
    answer = Answer(key, run, record.text, retrieved, reranked, context, citations, [], record.trace)

    def cited(claim: ClaimRecord) -> list[Source]:
        if claim.citations is None:
            return cited_by(claim.text, answer.numbered)
        return list(dict.fromkeys(map(resolve, claim.citations)))

    tied = [Claim(0, c.text, c.start, c.end, cited(c), position) for position, c in enumerate(claims, 1)]
    return replace(answer, claims=tied)
