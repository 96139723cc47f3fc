"""Importing a log, and unpacking its traces into hidden cases when it is judged, scored or checked."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import AnswerRecord, CaseRecord, CaseRef, LabelRecord, Records
from annotator.importing import answers, labels, preview, trace_fields
from annotator.importing import cases as case_import
from annotator.importing.batch import Batch, ImportOptions
from annotator.importing.case_ids import CaseIndex, made_id
from annotator.importing.summary import Summary
from annotator.language import _, ngettext
from annotator.model.records import Case, Run, text_hash
from annotator.store import Project, cases, chunks, journal, logs, runs
from annotator.store.json_columns import to_json
from annotator.store.logs import Log, Trace
from annotator.text import repeats

BATCH = 200  # traces that are unpacked in one transaction, so that nobody's save waits long


class Packed(Struct):
    """All that a file said of one trace."""

    case: CaseRecord
    answer: AnswerRecord
    labels: list[LabelRecord]
    passages: list[int | None] = []  # as it is stored: the keys of the retrieved texts


class _Tried(Exception):
    """Leaves a transaction, which rolls it back."""


_PACKED = Decoder(Packed)


def add(project: Project, records: Records, options: ImportOptions, *, dry_run: bool = False) -> Summary:
    if not options.run:
        raise Refused(_("Give the log a name (--name)."))
    summary = Summary(notes=list(records.notes), is_dry_run=dry_run)
    packed = _by_trace(records, summary)
    traces, fields = _described(packed, summary)
    with suppress(_Tried), journal.recording(project, records.name):
        for other in logs.load(project).values():
            if records.digest and other.digest == records.digest:
                if other.run.name == options.run:
                    return Summary(is_repeat=True)
                summary.notes.append(_("The log “%(log)s” has this same content.", log=other.run.name))
        if runs.named(project, options.run):
            raise Refused(
                _("There is a run or log “%(name)s” already. Choose another name.", name=options.run)
            )
        corpus = Batch(project, options, summary, ()).corpus
        run = runs.add(project, options.run, corpus, is_log=True)
        log = Log(
            run, len(traces), records.digest, fields, options.citation_pattern, options.citation_numbers
        )
        with suppress(_Tried), project.writing():  # so that a wrong option or column shows now
            batch, first = _make_cases(project, log, traces[: preview.SHOWN], packed[: preview.SHOWN])
            summary.first_cases = preview.first_cases(batch, first) if dry_run else []
            raise _Tried
        if dry_run:
            raise _Tried
        _store(project, log, traces, packed)
    summary.added["traces"] = len(traces)
    return summary


def _by_trace(records: Records, summary: Summary) -> list[Packed]:
    asked, said = {case.where: case for case in records.cases}, defaultdict(list)
    for label in records.labels:
        said[label.where].append(label)
    packed = [Packed(asked[a.where], a, said.get(a.where, [])) for a in records.answers if a.where in asked]
    if not packed:
        raise Refused(_("No row has a question. Name its column (--column question=COLUMN)."))
    if blank := len(records.answers) - len(packed):
        summary.notes.append(
            ngettext(
                "%(num)d row has no question, and is left out.",
                "%(num)d rows have no question, and are left out.",
                blank,
            )
        )
    return packed


def gist_of(case: Case | CaseRecord) -> str:
    """A follow-up such as "And abroad?" is the same question only after the same one."""
    before = [turn.content for turn in case.history or () if turn.role == "user"][-1:]
    return repeats.THEN.join(map(repeats.gist, [*before, case.question]))


def _described(packed: list[Packed], summary: Summary) -> tuple[list[Trace], dict[str, list[str]]]:
    rows = [trace_fields.flat(p.answer.trace | {"asker": p.case.asker, "run": p.answer.run}) for p in packed]
    values = trace_fields.values_by_field(rows)
    dated_by = trace_fields.date_field(values)
    feedback = trace_fields.feedback_of([each.answer.trace for each in packed], rows)
    gists = [gist_of(each.case) for each in packed]
    meant, folds = repeats.without_typos(gists), dict[str, int]()
    wordings = Counter(each.case.question for each in packed)
    traces = [
        Trace(
            key=0,
            log=0,
            fold=folds.setdefault(meant[gist], len(folds) + 1),
            wording=wordings[each.case.question],
            feedback=said,
            day=trace_fields.day(row.get(dated_by, "")) if dated_by else None,
            case=None,
            id=id,
            gist=gist,
            source=_first_source(each.answer),
            slices=each.case.slices,
            question=each.case.question,
            fields=row,
            answer=each.answer.text,
        )
        for each, id, gist, said, row in zip(
            packed, _ids(packed, summary), gists, feedback, rows, strict=True
        )
    ]
    summary.notes.append(
        _(
            "Different questions: %(questions)d. Disliked answers: %(disliked)d. The experts are asked "
            "nothing until you pick cases.",
            questions=len(folds),
            disliked=feedback.count("disliked"),
        )
    )
    if dated_by:
        summary.notes.append(_("The dates were read from “%(field)s”.", field=dated_by))
    few = trace_fields.MOST_VALUES
    return traces, {name: sorted(found) if len(found) <= few else [] for name, found in values.items()}


def _ids(packed: list[Packed], summary: Summary) -> list[str]:
    """The user's ids, or those that a run would get. A repeated one is numbered: `7`, `7~2`, `7~3`."""
    ids = [each.case.id or made_id(each.case.ref) for each in packed]
    taken, seen, first_repeat = set(ids), Counter[str](), None
    for place, id in enumerate(ids):
        seen[id] += 1
        if seen[id] > 1:
            while f"{id}~{seen[id]}" in taken:
                seen[id] += 1
            ids[place] = f"{id}~{seen[id]}"
            first_repeat = first_repeat or (packed[place].case.id and ids[place])
    if first_repeat:
        summary.notes.append(
            _("Some ids are repeated, so they were numbered, as in “%(id)s”.", id=first_repeat)
        )
    return ids


def _first_source(answer: AnswerRecord) -> str | None:
    for hit in answer.reranked or answer.retrieved:
        return text_hash(hit.text[:200]) if hit.text else hit.id or hit.doc_id
    return None


def _store(project: Project, log: Log, traces: list[Trace], packed: list[Packed]) -> None:
    logs.add(project, log)
    texts = (hit.text for each in packed for hit in each.answer.retrieved if hit.text)
    keys = logs.add_passages(project, log.run.key, texts)

    def record(each: Packed) -> str:
        hits = each.answer.retrieved
        answer = replace(each.answer, retrieved=[replace(hit, text=None) for hit in hits])
        return to_json(replace(each, answer=answer, passages=[keys.get(hit.text or "") for hit in hits]))

    logs.add_traces(project, log.run.key, traces, map(record, packed))


def read(project: Project, trace: Trace) -> Packed:
    packed = _PACKED.decode(logs.record(project, trace.key))
    texts, hits = logs.passages(project, packed.passages), packed.answer.retrieved
    packed.answer.retrieved = [
        replace(hit, text=texts.get(key)) for hit, key in zip(hits, packed.passages, strict=True)
    ]
    return packed


def as_records(packed: list[Packed], ids: list[str], run: str) -> Records:
    """The traces as a file would give them that has these ids and is this run."""
    records = Records()
    for each, id in zip(packed, ids, strict=True):
        records.cases.append(replace(each.case, id=id, tool_id=False, repeat=0))
        records.answers.append(replace(each.answer, case=CaseRef(id), run=run))
        records.labels += [replace(label, case=CaseRef(id), run=run) for label in each.labels]
    return records


def options_of(project: Project, log: Log) -> ImportOptions:
    corpus = chunks.versions(project)[log.run.corpus]
    return ImportOptions(
        corpus=corpus, citation_pattern=log.citation_pattern, citation_numbers=log.citation_numbers
    )


def unpack(project: Project, run: Run) -> Run:
    """Make a log ready to be judged, scored or checked. A run, or a log that is ready, is left as it is."""
    for _done in unpacking(project, run):
        pass
    return run


def unpacking(project: Project, run: Run) -> Iterator[None]:
    """Unpack a batch at each step. Whoever comes next goes on where this one stopped."""
    while run.is_log and logs.packed(project, run.key, 1):
        with project.writing():
            traces = logs.traces(project, logs.packed(project, run.key, BATCH))
            _unpack(project, logs.load(project)[run.key], traces)
        yield


def _unpack(project: Project, log: Log, traces: list[Trace]) -> None:
    """A trace that the import of a run would refuse is set aside, and must not block the others."""
    try:
        with project.writing():
            batch, _records = _make_cases(project, log, traces, [read(project, trace) for trace in traces])
            logs.set_unpacked(project, {trace.key: batch.by_id[trace.id].key for trace in traces})
    except Refused:
        if len(traces) == 1:
            logs.set_unpacked(project, {traces[0].key: 0})
        else:
            _unpack(project, log, traces[: len(traces) // 2])
            _unpack(project, log, traces[len(traces) // 2 :])


def _make_cases(
    project: Project, log: Log, traces: list[Trace], packed: list[Packed]
) -> tuple[Batch, Records]:
    records = as_records(packed, [trace.id for trace in traces], log.run.name)
    hidden = [
        Case(key, t.id, t.question, t.slices, "log", c.asker, {}, list(c.history or ()), log=log.run.key)
        for key, (t, c) in enumerate(zip(traces, records.cases, strict=True), cases.next_key(project))
    ]
    cases.save(project, hidden)
    first_chunk, options = chunks.next_key(project), options_of(project, log)
    batch = Batch(project, options, Summary(), {log.run.name})
    batch.cases = CaseIndex(hidden)
    batch.by_id = batch.cases.by_id
    batch.open(answer.case for answer in records.answers)
    answers.add(batch, records.answers, answers.split(records.answers, options))
    if records.labels:
        batch.reload()
    case_import.add_key_points(batch, records.cases)
    labels.add(batch, records.labels)
    logs.hide_chunks(project, first_chunk)
    return batch, records
