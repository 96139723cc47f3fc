"""Importing cases, with the key points and expected answers that their file gives."""

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import CaseRecord, CaseRef, PointRecord, QuoteRecord
from annotator.formats.read.lines import at, refusal
from annotator.importing.batch import Batch, same_words
from annotator.language import _
from annotator.model.key_points import placed, point_id
from annotator.model.records import Case, Dossier, KeyPoint, PointList, Quote, text_hash
from annotator.store import cases, imports, raters
from annotator.text.quotes import letters


def add(batch: Batch, records: list[CaseRecord], of_run: bool) -> None:
    if not records:
        return
    batch.match_by_question(records)
    first_new = key = cases.next_key(batch.project)
    before = dict(batch.by_id)
    given: dict[str, list[str]] = {}
    for record in records:
        with at(record.where):
            known = batch.find(CaseRef(record.id, record.question))
            if known and same_words(known.question) != same_words(record.question):
                raise Refused(_("The case “%(id)s” is known with another question.", id=known.id))
        if known is None:
            id = record.id or f"q-{text_hash(same_words(record.question))[:8]}"
            case, key = Case(key, id, record.question, [], None, None, {}), key + 1
        else:
            case = known
        given.setdefault(case.id, []).extend(record.slices)
        batch.remember(
            replace(
                case,
                source=record.source or case.source,
                asker=record.asker or case.asker,
                metadata=case.metadata | record.metadata,
            )
        )
    slices = _give_slices(batch, given, of_run)
    changed = [batch.by_id[id] for id in given if batch.by_id[id] != before.get(id)]
    cases.save(batch.project, changed)
    imports.save_slices(batch.project, slices)
    batch.summary.added.update(cases=key - first_new, changed=len(changed) - (key - first_new))


def _give_slices(batch: Batch, given: dict[str, list[str]], of_run: bool) -> imports.Slices:
    """A run only adds slices, and a file of cases replaces those of the last one. People's edits stay."""
    spellings = cases.SliceSpellings(batch.project)
    earlier, now = imports.slices(batch.project), {}
    for id in filter(given.get, given):
        case = batch.by_id[id]
        names, seen = spellings.of(given[id]), earlier[case.key]
        dropped = [] if of_run else [name for name in seen if seen[name] and name not in names]
        new = [name for name in names if name not in seen and name not in case.slices]
        batch.remember(replace(case, slices=[name for name in case.slices + new if name not in dropped]))
        now[case.key] = {
            name: seen.get(name) or (not of_run and name in names)
            for name in (*seen, *new)
            if name not in dropped
        }
    return now


def add_key_points(batch: Batch, records: list[CaseRecord]) -> None:
    records = [
        record for record in records if record.key_points or record.expected_answer or record.must_terms
    ]
    if not records:
        return
    batch.open(CaseRef(record.id, record.question) for record in records)
    rater = raters.ensure(batch.project, raters.CASE_FILE, "file").key
    rows: dict[int, list[CaseRecord]] = {}
    for record in records:
        with at(record.where):
            rows.setdefault(batch.dossier(CaseRef(record.id, record.question)).case.key, []).append(record)
    lists = []
    for record in map(_joined, rows.values()):
        with at(record.where):
            dossier = batch.dossier(CaseRef(record.id, record.question))
            listed = point_list(batch, dossier, record, rater)
        if all(listed != replace(earlier, rater=rater, key=0) for earlier in dossier.point_lists):
            dossier.point_lists.append(listed)
            lists.append(listed)
    batch.sources.flush()
    cases.add_point_lists(batch.project, lists)
    batch.summary.added["lists"] += len(lists)


def _joined(rows: list[CaseRecord]) -> CaseRecord:
    """People give a case one row for each key point."""
    said: dict[str | None, tuple[str, str]] = {}
    for row in rows:
        for field, text in [
            ("expected_answer", row.expected_answer),
            *((p.id, p.text) for p in row.key_points),
        ]:
            first, where = said.setdefault(field, (text, row.where)) if field and text else (text, "")
            if first != text and same_words(first) != same_words(text):
                cause = _("The same case has another “%(field)s” at %(where)s.", field=field, where=where)
                raise refusal(row.where, cause)
    return replace(
        rows[0],
        key_points=[point for row in rows for point in row.key_points],
        expected_answer=said.get("expected_answer", ("",))[0],
        must_terms=list(dict.fromkeys(term for row in rows for term in row.must_terms)),
        suggested=any(row.suggested for row in rows),
    )


def point_list(batch: Batch, dossier: Dossier, record: CaseRecord, rater: int) -> PointList:
    points: dict[str, KeyPoint] = {}
    for point in (_point(batch, dossier, given) for given in record.key_points):
        first = points.get(point.id, point)
        points[point.id] = replace(first, evidence=tuple(dict.fromkeys(first.evidence + point.evidence)))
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
            c for c in dossier.chunks.values() if c.corpus == batch.corpus and record.text in (c.text or "")
        )
        key = next((chunk.key for chunk in holders), "")
    if isinstance(key, str):
        return Quote(record.text)
    text = dossier.chunks[key].text or ""
    if record.start is not None and text.startswith(record.text, record.start):
        return Quote(record.text, key, record.start, record.start + len(record.text))
    return placed(dossier.chunks[key], record.text, len(letters(text[: record.start or 0])))
