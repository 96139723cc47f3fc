"""Bringing back what `export labels` wrote: every label and ruling in its order, and nothing twice."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.formats.parsed import AnswerRecord, CaseRef, LabelRecord, ListRecord, Provenance
from annotator.formats.read.lines import at
from annotator.importing.batch import Batch
from annotator.importing.cases import point_list
from annotator.importing.label_items import NoSuchPart, answer_of, item_for
from annotator.importing.labels import Reader, assign_their_people, grade
from annotator.language import _, ngettext
from annotator.model.records import Claim, Dossier, Label, PointList, Ruling
from annotator.model.tasks import Task
from annotator.store import cases, labels, runs
from annotator.store.json_columns import to_json
from annotator.text.words import normalised

_Said = Label | Ruling | PointList
_ROLES = {"judge": "judge", "fallback": "fallback", "suggested": "fallback", "carried": "fallback"}


def add_claims(batch: Batch, records: list[AnswerRecord]) -> None:
    """Claims as people split them. An answer whose claims were edited here too keeps its own."""
    for record in records:
        with at(record.where):
            dossier = batch.dossier(record.case)
            answer = answer_of(dossier, record.run)
            if any(claim.position is None for claim in answer.claims):
                continue
            kept = {(claim.text, tuple(claim.citations)): claim for claim in answer.claims}
            claims = []
            for given in record.claims or ():
                cited = [
                    batch.sources.resolve_cited(dossier, s, answer.run.corpus, answer.context)
                    for s in given.citations or ()
                ]
                claims.append(
                    kept.pop((given.text, tuple(cited)), Claim(0, given.text, given.start, given.end, cited))
                )
        if claims != answer.claims:
            batch.sources.flush()
            runs.replace_claims(batch.project, dossier.case.key, answer.key, claims)


def add_point_lists(batch: Batch, records: list[ListRecord]) -> None:
    reader, stored, lists = Reader(batch), _Stored(), []
    for record in records:
        case, state = record.case, record.state
        with at(case.where):
            dossier = batch.dossier(CaseRef(case.id))
            rater = reader.rater(record.rater, _ROLES.get(state, "human"))
            listed = replace(point_list(batch, dossier, case, rater.key), state=state, reason=record.reason)
        if stored.lacks(dossier, listed):
            dossier.point_lists.append(listed)
            lists.append(listed)
    batch.sources.flush()
    cases.add_point_lists(batch.project, lists)
    batch.summary.added["lists"] += len(lists)


def add(batch: Batch, records: list[LabelRecord]) -> None:
    reader, stored, orphans, tuned = Reader(batch), _Stored(), 0, 0
    new: list[Label | Ruling] = []
    for record, provenance in ((record, record.provenance) for record in records if record.provenance):
        try:
            with at(record.where):
                dossier = batch.dossier(record.case)
                said = _restored(batch, reader, dossier, record, provenance)
        except NoSuchPart:
            orphans += 1
            continue
        if stored.lacks(dossier, said):
            # This project does not know what the judge was tuned on, and would count these for it.
            if provenance.tuned:
                tuned += 1
            else:
                new.append(said)
    new_labels = [said for said in new if isinstance(said, Label)]
    batch.sources.flush()
    labels.add(batch.project, new_labels)
    labels.add_rulings(batch.project, (said for said in new if isinstance(said, Ruling)))
    assign_their_people(batch, new_labels)
    batch.summary.added.update(labels=len(new_labels), rulings=len(new) - len(new_labels))
    batch.summary.left_out += orphans
    batch.summary.notes += _notes(orphans, tuned)


def _notes(orphans: int, tuned: int) -> list[str]:
    notes = {
        ngettext(
            "%(num)d label was left out, since its claim is no longer one of the answer's.",
            "%(num)d labels were left out, since their claims are no longer among the answer's.",
            orphans,
        ): orphans,
        ngettext(
            "%(num)d label was left out, since its judge was tuned on that case.",
            "%(num)d labels were left out, since their judges were tuned on those cases.",
            tuned,
        ): tuned,
    }
    return [note for note, count in notes.items() if count]


def _restored(
    batch: Batch, reader: Reader, dossier: Dossier, record: LabelRecord, provenance: Provenance
) -> Label | Ruling:
    task = reader.task(record)
    rater = reader.rater(record.rater, _ROLES.get(provenance.origin, "human"))
    item = item_for(batch, dossier, task, record)
    if provenance.origin == "judge":
        reader.save_threshold(task, rater, record)
        value = record.label and task.read(record.label)
    else:
        value = record.label and grade(task, record)
    if provenance.queue:
        _check_ruling(task, value)
        return Ruling(
            item,
            rater.key,
            value,
            provenance.queue,
            record.blind,
            record.reason,
            provenance.cause,
            provenance.at,
        )
    origin: Any = provenance.origin
    if origin in ("page", "filled") and provenance.submitted:
        origin = "imported"
    detail = to_json(record.detail) if record.detail else None
    return Label(
        item,
        rater.key,
        value,
        origin,
        record.blind,
        record.reason,
        provenance.guideline,
        record.score,
        record.confidence,
        detail,
        provenance.at,
    )


def _check_ruling(task: Task, value: str | None) -> None:
    if value and value not in task.gold_values:
        raise Refused(_("A ruling is one of: %(scale)s.", scale=", ".join(task.gold_values)))


class _Stored:
    """What the project holds already. Each stored row matches at most one row of the file."""

    def __init__(self) -> None:
        self._by_case: dict[int, Counter[Hashable]] = {}

    def lacks(self, dossier: Dossier, said: _Said) -> bool:
        if dossier.case.key not in self._by_case:
            rows: list[_Said] = [*dossier.labels, *dossier.judged, *dossier.rulings, *dossier.point_lists]
            self._by_case[dossier.case.key] = Counter(map(_gist, rows))
        left, gist = self._by_case[dossier.case.key], _gist(said)
        left[gist] -= 1
        return left[gist] < 0


def _gist(said: _Said) -> Hashable:
    if isinstance(said, PointList):
        points = tuple((point.id, point.text, point.required) for point in said.points)
        return said.rater, said.state, points, normalised(said.expected_answer)
    by = (said.rater, said.score) if isinstance(said, Label) else (said.lead, said.queue)
    return said.item, said.value, said.blind, normalised(said.reason), *by
