"""Importing cases, with the key points and expected answers that their file gives."""

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import CaseRecord, PointRecord, QuoteRecord
from annotator.formats.read.lines import at, refusal
from annotator.importing import repeated_rows
from annotator.importing.batch import Batch
from annotator.importing.case_ids import called, is_typo, made_id
from annotator.language import _
from annotator.model.key_points import placed, point_id, working_list
from annotator.model.records import Case, Dossier, KeyPoint, PointList, Quote
from annotator.store import cases, imports
from annotator.text.quotes import letters, locate
from annotator.text.words import normalised

_OF_LISTS = ("key_points", "expected_answer", "must_terms")


def add(batch: Batch, records: list[CaseRecord], of_run: bool) -> None:
    if not records:
        return
    index = batch.cases
    index.match(records)
    first_new = key = cases.next_key(batch.project)
    before = dict(index.by_id)
    rows: dict[str, list[CaseRecord]] = {}
    for record in records:
        id = index.id_of(record.ref)
        with at(record.where):
            if id not in index.by_id:
                index.remember(_new_case(batch, key, id, record))
                key += 1
            elif record.id and id in rows and _asks_otherwise(record, rows[id][0]):
                raise _id_used_twice(record, rows[id][0], of_run)
            index.remember(
                _updated(batch, index.by_id[id], record, is_first_row=id not in rows and id in before)
            )
        if id in rows and not of_run:
            batch.remarks.add(record.where, _("The row is of the same case as an earlier one, and joins it."))
        rows.setdefault(id, []).append(record)
    if len(rows) < len(records):
        batch.summary.notes += repeated_rows.notes_on_cases(rows.values())
    slices = _give_slices(batch, rows, of_run)
    changed = [index.by_id[id] for id in rows if index.by_id[id] != before.get(id)]
    for case in changed:
        if old := before.get(case.id):
            for field, (was, now) in zip(_SHOWN, zip(_shown(old), _shown(case), strict=True), strict=True):
                batch.note_change(case, field, was, now)
    cases.save(batch.project, changed)
    imports.save_slices(batch.project, slices)
    batch.summary.added.update(cases=key - first_new, changed=len(changed) - (key - first_new))


_SHOWN = ("question", "history", "asker", "source", "slice")


def _shown(case: Case) -> list[str]:
    history = " / ".join(turn.content for turn in case.history)
    return [case.question, history, case.asker or "", case.source or "", ", ".join(case.slices)]


def _asks_otherwise(one: CaseRecord, other: CaseRecord) -> bool:
    return bool(one.question and other.question) and normalised(one.question) != normalised(other.question)


def _id_used_twice(record: CaseRecord, first: CaseRecord, of_run: bool) -> Refused:
    return Refused(
        _(
            "The id “%(id)s” stands for another question at %(where)s. If the column holds no ids of cases, "
            "leave the id empty (--column %(field)s=).",
            id=record.id,
            where=first.where,
            field="case_id" if of_run else "id",
        )
    )


def _new_case(batch: Batch, key: int, id: str, record: CaseRecord) -> Case:
    if not record.question:
        raise Refused(
            _(
                "There is no case “%(case)s”, and the row has no question. Import the questions first, or "
                "name their column (--column question=COLUMN).",
                case=id,
            )
        )
    if record.repeat:
        batch.remarks.add(
            record.where, _("The question came before with another answer, so it is a second case.")
        )
    return Case(key, id, record.question, [], None, None, {}, list(record.history or ()))


def _updated(batch: Batch, case: Case, record: CaseRecord, is_first_row: bool) -> Case:
    """A file of cases corrects what it has columns for. A run, or a further row, only fills gaps."""
    corrects = record.columns if is_first_row else frozenset()
    history = list(record.history or ())
    if history and case.history and history != case.history and not corrects:
        batch.remarks.add(record.where, _("The case is known with another history, which stays."))
        history = case.history
    return replace(
        case,
        question=_question(batch, case, record, corrects="question" in corrects),
        history=history or ([] if "history" in corrects else case.history),
        source=record.source or (None if "source" in corrects else case.source),
        asker=record.asker or (None if "asker" in corrects else case.asker),
        metadata=case.metadata | record.metadata,
    )


def _question(batch: Batch, case: Case, record: CaseRecord, corrects: bool) -> str:
    """Only a typo is corrected. Another question is usually another case, and must not get these labels."""
    if normalised(record.question) in ("", normalised(case.question)):
        return case.question
    if record.id is None and made_id(record.ref) == case.id:  # the words that it had before a correction
        return case.question
    is_slip = is_typo(case.question, record.question)
    if corrects and (is_slip or batch.options.overwrite):
        return record.question
    if is_slip and not record.columns:
        batch.remarks.add(
            record.where, _("The case is known with another spelling of its question, which stays.")
        )
        return case.question
    message = _(
        "The case “%(id)s” is known with another question: “%(question).100s”. Give the row an id of "
        "its own.",
        id=called(case),
        question=case.question,
    )
    if corrects:
        message += " " + _("To reword the case, let the file hold (--overwrite).")
    raise Refused(message)


def _give_slices(batch: Batch, rows: dict[str, list[CaseRecord]], of_run: bool) -> imports.Slices:
    """A run only adds slices, and a file of cases replaces those of the last one. People's edits stay."""
    spellings = cases.SliceSpellings(batch.project)
    earlier, now = imports.slices(batch.project), {}
    for id, records in rows.items():
        if not any(record.slices or "slice" in record.columns for record in records):
            continue
        case = batch.cases.by_id[id]
        names, seen = spellings.of(name for r in records for name in r.slices), earlier[case.key]
        if not of_run and any(name not in names and not seen.get(name) for name in case.slices):
            batch.remarks.add(
                records[0].where, _("The case keeps the slices that a run or a person gave it.")
            )
        dropped = [] if of_run else [name for name in seen if seen[name] and name not in names]
        new = [name for name in names if name not in seen and name not in case.slices]
        batch.cases.remember(
            replace(case, slices=[name for name in case.slices + new if name not in dropped])
        )
        now[case.key] = {
            name: seen.get(name) or (not of_run and name in names)
            for name in (*seen, *new)
            if name not in dropped
        }
    return now


def _said(record: CaseRecord) -> list[str]:
    """The parts of a list of key points that the row gives, or clears."""
    return [field for field in _OF_LISTS if getattr(record, field) or field in record.columns]


def add_key_points(batch: Batch, records: list[CaseRecord]) -> None:
    records = list(filter(_said, records))
    batch.open(record.ref for record in records)
    rows: dict[int, list[CaseRecord]] = {}
    for record in records:
        rows.setdefault(batch.dossier(record.ref).case.key, []).append(record)
    lists = []
    for record in map(_joined, rows.values()):
        with at(record.where):
            dossier = batch.dossier(record.ref)
            if listed := _corrected_list(batch, dossier, record):
                dossier.point_lists.append(listed)
                lists.append(listed)
    batch.sources.flush()
    cases.add_point_lists(batch.project, lists)
    batch.summary.added["lists"] += len(lists)


def _corrected_list(batch: Batch, dossier: Dossier, record: CaseRecord) -> PointList | None:
    """The case file's list with what the row says put in its place, or None where nothing would change."""
    working = working_list(dossier)
    working = replace(working, expected_answer=working.expected_answer.strip())
    if not dossier.point_lists and not (record.key_points or record.expected_answer or record.must_terms):
        return None
    given = point_list(batch, dossier, record, batch.case_file)
    earlier = [replace(p, key=0) for p in dossier.point_lists if p.state == given.state]
    last = earlier[-1] if earlier else PointList(given.case, given.rater, given.state, [])
    # A sheet has only the words of a key point, which then keeps its quotes and terms.
    known = {point.text: point for point in (*last.points, *working.points)}
    bare = {point.text for point in record.key_points if not (point.id or point.terms or point.evidence)}
    points = [
        replace(known[point.text], required=point.required) if point.text in bare & known.keys() else point
        for point in given.points
    ]
    parts = dict(zip(_OF_LISTS, ("points", "expected_answer", "must_terms"), strict=True))
    said = {parts[field]: getattr(replace(given, points=points), parts[field]) for field in _said(record)}
    listed = replace(last, **said)
    is_gold_already = not record.suggested and replace(working, **said) == working
    if listed == last or is_gold_already or (not record.columns and listed in earlier):
        return None
    if not record.suggested and working.state != "fallback":
        remark = _(
            "People have written this case's key points. Theirs hold until you merge the lists in Review."
        )
        batch.remarks.add(record.where, remark)
    if earlier:
        for field, was, now in zip(_OF_LISTS, _in_words(last), _in_words(listed), strict=True):
            batch.note_change(dossier.case, field, was, now)
    return listed


def _in_words(listed: PointList) -> tuple[str, str, str]:
    return (
        "; ".join(point.text for point in listed.points),
        listed.expected_answer,
        ", ".join(listed.must_terms),
    )


def _joined(rows: list[CaseRecord]) -> CaseRecord:
    """People give a case one row for each key point."""
    said: dict[str | None, tuple[str, str]] = {}
    for row in rows:
        for field, text in [
            ("expected_answer", row.expected_answer),
            *((p.id, p.text) for p in row.key_points),
        ]:
            first, where = said.setdefault(field, (text, row.where)) if field and text else (text, "")
            if first != text and normalised(first) != normalised(text):
                cause = _("The same case has another “%(field)s” at %(where)s.", field=field, where=where)
                raise refusal(row.where, cause)
    return replace(
        rows[0],
        key_points=[point for row in rows for point in row.key_points],
        expected_answer=said.get("expected_answer", ("",))[0],
        must_terms=list(dict.fromkeys(term for row in rows for term in row.must_terms)),
        suggested=any(row.suggested for row in rows),
        columns=frozenset().union(*(row.columns for row in rows)),
    )


def point_list(batch: Batch, dossier: Dossier, record: CaseRecord, rater: int) -> PointList:
    points: dict[str, KeyPoint] = {}
    for point in (_point(batch, dossier, given) for given in record.key_points):
        first = points.get(point.id, point)
        points[point.id] = replace(first, evidence=tuple(dict.fromkeys(first.evidence + point.evidence)))
        batch.unplaced_quotes += [
            (record.where, quote.text) for quote in point.evidence if quote.start is None
        ]
    return PointList(
        dossier.case.key,
        rater,
        "suggested" if record.suggested else "fallback",
        list(points.values()),
        record.expected_answer,
        tuple(record.must_terms),
    )


def _point(batch: Batch, dossier: Dossier, record: PointRecord) -> KeyPoint:
    evidence = tuple(_quote(batch, dossier, quote) for quote in record.evidence)
    id = record.id or point_id(record.text, dossier.point_lists)
    # Coverage labels hang on the id, so other words under it would take over labels that are not theirs.
    labelled = any(label.item.point == id for label in dossier.labels + dossier.judged)
    earlier = {point.text for points in dossier.point_lists for point in points.points if point.id == id}
    if labelled and earlier - {record.text}:
        raise Refused(_("The key point “%(id)s” was labelled with other words. Give it a new id.", id=id))
    return KeyPoint(id, record.text, record.required, record.terms, evidence)


def _quote(batch: Batch, dossier: Dossier, record: QuoteRecord) -> Quote:
    if record.source and (record.source.id or record.source.text):
        key = batch.sources.resolve(dossier, record.source, batch.corpus)
    else:
        holders = (
            c
            for c in dossier.chunks.values()
            if c.corpus == batch.corpus and locate(c.text or "", record.text)
        )
        key = next((chunk.key for chunk in holders), "")
    if isinstance(key, str):
        return Quote(record.text)
    text = dossier.chunks[key].text or ""
    if record.start is not None and text.startswith(record.text, record.start):
        return Quote(record.text, key, record.start, record.start + len(record.text))
    return placed(dossier.chunks[key], record.text, len(letters(text[: record.start or 0])))
