"""Importing labels: people's, judges', and the gold fields of case files."""

import json

from annotator.errors import Refused
from annotator.formats.records import LabelRecord
from annotator.importing.batch import Batch, at
from annotator.importing.targets import item_for
from annotator.language import _, ngettext
from annotator.model import Dossier, Item, Label, Origin, Rater
from annotator.store import labels, raters, seats, tasks
from annotator.store.raters import Threshold
from annotator.tasks import FAIL, NOT_FACTUAL, PASS, UNSURE, Task

_ORIGINS: dict[str, Origin] = {
    "human": "imported",
    "judge": "judge",
    "fallback": "fallback",
    "suggested": "suggested",
}
_Key = tuple[Item, int, Origin]


def add(batch: Batch, records: list[LabelRecord]) -> None:
    reader = _Reader(batch)
    read: dict[_Key, tuple[Label, str]] = {}
    touched: dict[int, Dossier] = {}
    for record in records:
        with at(record.where):
            dossier = batch.dossier(record.case)
            label = reader.label(dossier, record)
            other, where = read.setdefault(_key(label), (label, record.where))
            if (other.value, other.score) != (label.value, label.score):
                raise Refused(_("The same rater gave this item another value at %(where)s.", where=where))
        touched[dossier.case.key] = dossier

    stored = {_key(label): label for d in touched.values() for label in d.labels + d.judged}
    new = [label for key, (label, _where) in read.items() if key not in stored or _differ(label, stored[key])]
    batch.sources.flush()
    labels.add(batch.project, new + _withdrawn(stored, read))
    for rater, case in {(label.rater, label.item.case) for label in new if label.origin == "imported"}:
        seats.take(batch.project, rater, [case], done=True)
    batch.summary.added["labels"] += len(new)
    batch.summary.notes += reader.notes([label for label, _where in read.values()])


def _key(label: Label) -> _Key:
    return label.item, label.rater, label.origin


def _differ(one: Label, other: Label) -> bool:
    return (one.value, one.score, one.reason, one.blind) != (
        other.value,
        other.score,
        other.reason,
        other.blind,
    )


def _withdrawn(stored: dict[_Key, Label], read: dict[_Key, tuple[Label, str]]) -> list[Label]:
    """A case file's list, such as its relevant chunks, replaces the one that it gave before."""
    lists = {(item.task, item.step) for item, _rater, origin in read if origin == "fallback"}
    return [
        Label(label.item, label.rater, None, "fallback")
        for key, label in stored.items()
        if label.origin == "fallback"
        and label.value
        and key not in read
        and (label.item.task, label.item.step) in lists
    ]


class _Reader:
    def __init__(self, batch: Batch) -> None:
        self._batch, self._options = batch, batch.options
        self._tasks = tasks.load(batch.project)
        self._raters: dict[tuple[str, str], Rater] = {}
        self._thresholds = raters.thresholds(batch.project)

    def label(self, dossier: Dossier, record: LabelRecord) -> Label:
        role = record.role or self._options.role
        if role is None:
            raise Refused(_("Say whether these labels are a person's or a judge's (--as)."))
        task, rater = self._task(record), self._rater(record, role)
        if role == "judge":
            value, score = self._verdict(task, rater, record)
        else:
            value, score = _grade(task, record), None
        return Label(
            item_for(self._batch, dossier, task, record),
            rater.key,
            value,
            _ORIGINS[role],
            record.blind,
            record.reason,
            task.guideline_version,
            score,
            record.confidence,
            json.dumps(record.detail) if record.detail else None,
        )

    def notes(self, read: list[Label]) -> list[str]:
        unvalued = [label for label in read if label.origin == "judge" and label.value is None]
        failed = sum(label.score is None for label in unvalued)
        waiting = sum(
            (label.rater, label.item.task) not in self._thresholds
            for label in unvalued
            if label.score is not None
        )
        notes = {
            ngettext(
                "%(num)d label is empty or off the scale, and counts as no verdict.",
                "%(num)d labels are empty or off the scale, and count as no verdict.",
                failed,
            ): failed,
            ngettext(
                "%(num)d score is kept, and counts once you give its threshold (--threshold).",
                "%(num)d scores are kept, and count once you give their threshold (--threshold).",
                waiting,
            ): waiting,
        }
        return [note for note, count in notes.items() if count]

    def _task(self, record: LabelRecord) -> Task:
        name = record.task or self._options.task
        if name is None and record.source and record.claim is None:
            name = "relevance" if record.source.id else "doc_relevance"
        task = self._tasks.get((name or "").strip().casefold())
        if task is None:
            known = ", ".join(self._tasks)
            if name is None:
                raise Refused(_("Say which task this is (--task): one of %(known)s.", known=known))
            raise Refused(_("There is no task “%(name)s”. The tasks are: %(known)s.", name=name, known=known))
        return task

    def _rater(self, record: LabelRecord, role: str) -> Rater:
        kind = {"human": "person", "judge": "judge"}.get(role, "file")
        name = raters.CASE_FILE if kind == "file" else record.rater or self._options.rater
        if not name:
            raise Refused(_("Say who gave these labels (--rater)."))
        if (name, kind) not in self._raters:
            self._raters[name, kind] = raters.ensure(self._batch.project, name, kind)
        return self._raters[name, kind]

    def _verdict(self, task: Task, judge: Rater, record: LabelRecord) -> tuple[str | None, float | None]:
        threshold = None
        if record.threshold is not None and record.lower_is_better is not None:
            threshold = Threshold(record.threshold, record.lower_is_better)
        elif self._options.threshold is not None:
            threshold = Threshold(self._options.threshold, self._options.lower_is_better)
        if threshold and threshold != self._thresholds.get((judge.key, task.name)):
            raters.save_threshold(self._batch.project, judge, task.name, threshold)
            self._thresholds[judge.key, task.name] = threshold
        if record.label is None:
            return None, record.score
        value = task.read(record.label)
        return (None, None) if value in (None, UNSURE) else (value, record.score)


def _grade(task: Task, record: LabelRecord) -> str:
    written = record.label if record.label is not None or record.score is None else str(record.score)
    value = task.read(written or "")
    if value is None or value in (PASS, FAIL):
        scale = ", ".join(value for value in task.rulings if value != NOT_FACTUAL)
        message = _(
            "“%(label)s” is not on the scale of %(task)s: %(scale)s.",
            label=written or "",
            task=task.name,
            scale=scale,
        )
        raise Refused(message)
    return value
