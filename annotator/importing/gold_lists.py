"""A file of cases is the truth for the lists of chunks and docs that it has columns for.

What a list names and gold already passes keeps its grade, so an exported sheet comes back unchanged.
"""

from collections.abc import Mapping

from annotator.formats.parsed import CaseRecord, LabelRecord
from annotator.formats.read.fields import DOC_LISTS
from annotator.importing.batch import Batch
from annotator.importing.sources import hash_of, may_be
from annotator.language import _
from annotator.model.gold import final_gold
from annotator.model.records import Dossier, Item, Label, Source
from annotator.model.tasks import Task
from annotator.store import labels, tasks

# Chunks come first, since a doc's grade follows from its chunks'.
_TASK_OF = {
    "relevant_chunk_ids": "relevance",
    "relevant_passages": "relevance",
    **{field: task for field, (task, _value) in DOC_LISTS.items()},
    "should_refuse": "answerable",
}


def correct(batch: Batch, cases: list[CaseRecord], records: list[LabelRecord]) -> list[LabelRecord]:
    """Withdraw the grades that the file no longer gives, and return its labels that are still to add."""
    listed: dict[tuple[int, str], list[LabelRecord]] = {}
    of_case: dict[tuple[int, str], tuple[Dossier, str, str]] = {}
    for case in cases:
        for field in (field for field in _TASK_OF if field in case.columns and not case.suggested):
            dossier = batch.dossier(case.ref)
            of_case.setdefault((dossier.case.key, _TASK_OF[field]), (dossier, field, case.where))
    if not of_case:
        return records
    batch.corrected.update(of_case)
    others: list[LabelRecord] = []
    for record in records:
        key = (batch.dossier(record.case).case.key, record.task or "")
        if key in of_case and record.role == "fallback":
            listed.setdefault(key, []).append(record)
        else:
            others.append(record)
    known = tasks.load(batch.project)
    for (case_key, task), (dossier, field, where) in of_case.items():
        others += _correct_list(batch, dossier, known, task, field, where, listed.get((case_key, task), []))
    return others


def _correct_list(
    batch: Batch,
    dossier: Dossier,
    known: Mapping[str, Task],
    task: str,
    field: str,
    where: str,
    listed: list[LabelRecord],
) -> list[LabelRecord]:
    if not dossier.labels:
        return listed
    gold = final_gold(dossier, known)
    held = {
        item: value
        for item, value in gold.values.items()
        if item.task == task and (task == "answerable" or known[task].passes(value))
    }
    new = [r for r in listed if not any(_says(dossier, r, item, value) for item, value in held.items())]
    gone = [item for item, value in held.items() if not any(_says(dossier, r, item, value) for r in listed)]
    withdrawn = []
    for item in filter(gold.was_given, gone):
        given = gold.labels.get(item, [])
        if item in gold.rulings or any(label.origin != "fallback" for label in given):
            batch.remarks.add(where, _("“%(field)s” differs from people's labels, which hold.", field=field))
        else:
            withdrawn += [Label(item, label.rater, None, "fallback", label.blind) for label in given]
    labels.add(batch.project, withdrawn)
    dossier.labels += withdrawn
    if task == "answerable":
        before = [_refusal(held[label.item]) for label in withdrawn]
        after = [_refusal(record.label) for record in new]
    else:
        before = list(dict.fromkeys(_name(dossier, label.item.source) for label in withdrawn))
        after = [s.id or s.text or s.doc_id or "" for record in new if (s := record.source)]
    batch.note_change(dossier.case, field, ", ".join(before), ", ".join(after))
    return new


def _says(dossier: Dossier, record: LabelRecord, item: Item, value: str) -> bool:
    if record.source is None:
        return record.label == value
    if isinstance(item.source, int):
        return may_be(dossier.chunks[item.source], record.source, hash_of(record.source))
    return item.source == record.source.doc_id


def _name(dossier: Dossier, source: Source | None) -> str:
    return dossier.chunks[source].id if isinstance(source, int) else source or ""


def _refusal(answerable: str | None) -> str:
    return "yes" if answerable == "no" else "no"
