"""Importing cases, with the key points and expected answers that their file gives."""

from annotator.errors import Refused
from annotator.formats.lines import at
from annotator.formats.records import CaseRecord, CaseRef, PointRecord, QuoteRecord
from annotator.importing.batch import Batch, same_words
from annotator.key_points import locate, point_id
from annotator.language import _
from annotator.model import Case, Dossier, KeyPoint, PointList, Quote, text_hash
from annotator.store import cases, raters


def add(batch: Batch, records: list[CaseRecord]) -> None:
    if not records:
        return
    batch.match_by_question(records)
    first_new = key = cases.next_key(batch.project)
    spellings = {name.casefold(): name for name in cases.slices(batch.project)}
    imported_slices = cases.imported_slices(batch.project)
    changed: dict[int, Case] = {}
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
        seen = imported_slices.setdefault(case.key, [])
        slices = (spellings.setdefault(name.casefold(), name) for name in record.slices)
        new_slices = [name for name in dict.fromkeys(slices) if name not in seen]
        seen += new_slices
        case = case._replace(
            slices=list(dict.fromkeys(case.slices + new_slices)),
            source=record.source or case.source,
            asker=record.asker or case.asker,
            metadata=case.metadata | record.metadata,
        )
        if case != known or new_slices:
            batch.remember(case)
            changed[case.key] = case
    cases.save(batch.project, changed.values())
    cases.save_imported_slices(batch.project, {key: imported_slices[key] for key in changed})
    batch.summary.added.update(cases=key - first_new, changed=len(changed) - (key - first_new))


def add_key_points(batch: Batch, records: list[CaseRecord]) -> None:
    records = [
        record for record in records if record.key_points or record.expected_answer or record.must_terms
    ]
    if not records:
        return
    batch.open(CaseRef(record.id, record.question) for record in records)
    rater = raters.ensure(batch.project, raters.CASE_FILE, "file").key
    lists = []
    for record in records:
        with at(record.where):
            dossier = batch.dossier(CaseRef(record.id, record.question))
            listed = point_list(batch, dossier, record, rater)
        if all(listed[2:6] != earlier[2:6] for earlier in dossier.point_lists):
            dossier.point_lists.append(listed)
            lists.append(listed)
    batch.sources.flush()
    cases.add_point_lists(batch.project, lists)
    batch.summary.added["lists"] += len(lists)


def point_list(batch: Batch, dossier: Dossier, record: CaseRecord, rater: int) -> PointList:
    points = [_point(batch, dossier, point) for point in record.key_points]
    return PointList(
        dossier.case.key,
        rater,
        "suggested" if record.suggested else "fallback",
        list({point.id: point for point in points}.values()),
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
    span = locate(text, record.text, text[: record.start or 0])
    return Quote(text[slice(*span)], key, *span) if span else Quote(record.text, key)
