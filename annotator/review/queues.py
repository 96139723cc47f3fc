"""What waits for a lead, in the order in which it should be settled.

Like gold, the queues are worked out from dossiers and never stored. An item is in the first that fits it.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from annotator.blindness import test_split, totals
from annotator.errors import Refused
from annotator.language import N_, _
from annotator.model.gold import Gold, blind_gold, final_gold, judge_values
from annotator.model.items import wholes, with_parts
from annotator.model.key_points import rival_lists
from annotator.model.records import EVERYONE, LEADS, Dossier, Item, Queue, Rater, Step, Threshold, text_hash
from annotator.model.tasks import Task
from annotator.store import Project, dossiers, raters, rulings, settings, tasks

QUEUES: dict[Queue, str] = {
    "people": N_("Disputes between people"),
    "judge": N_("A judge differs from gold"),
    "low_confidence": N_("A judge was not confident"),
    "spot_check": N_("Spot check of high-risk slices"),
}
KEY_POINTS = "(key points)"  # in the place of a task's name, where the item is a case's rival lists
LOW_CONFIDENCE = 0.7


class QueueEntry(NamedTuple):
    item: Item
    queue: Queue
    judges: frozenset[int] = frozenset()  # those whose labels put it here
    held: bool = False  # a dispute on its step comes first, and must be settled with no judge in view
    # Those who have seen a judge on its step. They cannot settle it for blind gold any more.
    barred: frozenset[int] = frozenset()
    slices: tuple[str, ...] = ()


class SpotCheck(NamedTuple):
    slices: list[str]
    percent: int = 10


class Selection(NamedTuple):
    """The part of a queue that a lead is working through."""

    queue: Queue
    judge: int | None = None
    task: str | None = None  # with the task that its values follow from
    slice: str | None = None

    def holds(self, entry: QueueEntry) -> bool:
        return (
            entry.queue == self.queue
            and (self.task is None or entry.item.task in with_parts(self.task))
            and self.slice in (None, *entry.slices)
            and (self.judge is None or not entry.judges or self.judge in entry.judges)
        )


class Backlog(NamedTuple):
    """All entries, by whether this lead can rule on them now."""

    ready: list[QueueEntry]
    held: list[QueueEntry]
    hidden: list[QueueEntry]  # in the test split
    barred: list[QueueEntry]

    def items(self, selection: Selection) -> list[Item]:
        return [entry.item for entry in self.ready if selection.holds(entry)]


def spot_check(project: Project) -> SpotCheck:
    return SpotCheck(**settings.get(project, "spot_check", SpotCheck([])._asdict()))


def set_spot_check(project: Project, chosen: SpotCheck) -> None:
    if not 1 <= chosen.percent <= 100:
        raise Refused(_("The share to check is a whole number from 1 to 100."))
    settings.save(project, spot_check=chosen._asdict())


def place(item: Item) -> tuple[object, ...]:
    """Reading order. What can settle or drop other items goes before them."""
    first = item.task in (KEY_POINTS, "support")
    parts = (item.answer or 0, item.claim or math.inf, not first, item.source is None, item.point is None)
    return (item.case, *parts, isinstance(item.source, str), item.source or 0, item.point or "", item.task)


def after(items: Iterable[Item], last: Item | None) -> Item | None:
    """The first of these items, which are in order, that comes after the last one seen."""
    if last is None:
        return next(iter(items), None)
    return next((item for item in items if item.case >= last.case and place(item) > place(last)), None)


def ready_entry(
    project: Project, lead: Rater, dossier: Dossier, item: Item, queue: Queue
) -> QueueEntry | None:
    """The item's entry, if it waits in that queue for this lead. The dossier must hold judges' labels."""
    chosen = spot_check(project)
    percent = chosen.percent if set(chosen.slices).intersection(dossier.case.slices) else 0
    entries = _entries(dossier, tasks.load(project), raters.thresholds(project), percent)
    ready = _sort_out(project, lead, entries).ready
    waiting = {entry.item: entry for entry in ready if entry.queue == queue}
    for whole, parts in wholes(dossier).items():
        # A lead who looks into a whole may correct a part that it follows from.
        if whole in waiting and queue != "people" and item in parts and item not in waiting:
            ruling = final_gold(dossier, tasks.load(project)).rulings.get(item)
            return None if ruling and ruling.queue != "people" else waiting[whole]._replace(item=item)
    return waiting.get(item)


# Reading every case for each step through a queue would be slow, so only those that changed are read again.
_known: WeakKeyDictionary[Project, dict[int, tuple[Hashable, list[QueueEntry]]]] = WeakKeyDictionary()
_BATCH = 20  # cases in memory at once; larger batches keep the garbage collector busy


def backlog(project: Project, lead: Rater) -> Backlog:
    return _sort_out(project, lead, all_entries(project))


def all_entries(project: Project) -> list[QueueEntry]:
    """Every case's entries, in reading order."""
    known = dict(_known.get(project, {}))
    with project.reading():
        chosen, all_tasks, thresholds = spot_check(project), tasks.load(project), raters.thresholds(project)
        percents = dict.fromkeys(rulings.cases_in(project, chosen.slices), chosen.percent)
        stamps = {case: (mark, percents.get(case)) for case, mark in rulings.revisions(project).items()}
        changed = [case for case, stamp in stamps.items() if case not in known or known[case][0] != stamp]
        for start in range(0, len(changed), _BATCH):
            batch = dossiers.load(project, changed[start : start + _BATCH])
            for dossier in totals.with_judges(project, batch):
                case = dossier.case.key
                known[case] = stamps[case], _entries(dossier, all_tasks, thresholds, percents.get(case, 0))
    _known[project] = known
    return [entry for case in stamps for entry in known[case][1]]


def _sort_out(project: Project, lead: Rater, entries: Iterable[QueueEntry]) -> Backlog:
    found, hidden = Backlog([], [], [], []), test_split.hidden_cases(project)
    for entry in entries:
        if entry.queue != "people" and entry.item.case in hidden:
            found.hidden.append(entry)
        elif entry.held:
            found.held.append(entry)
        elif not entry.barred.isdisjoint((lead.key, LEADS, EVERYONE)):
            found.barred.append(entry)
        else:
            found.ready.append(entry)
    return found


def _shown_a_judge(dossier: Dossier, step: Step) -> frozenset[int]:
    return frozenset(each.viewer for each in dossier.exposures if each.judge and each.step == step)


def _entries(
    dossier: Dossier,
    all_tasks: Mapping[str, Task],
    thresholds: Mapping[tuple[int, str], Threshold],
    percent: int,
) -> list[QueueEntry]:
    gold = final_gold(dossier, all_tasks)
    found = {item: QueueEntry(item, "people") for item in gold.disputed}
    for item in blind_gold(dossier, all_tasks).disputed:
        found.setdefault(item, QueueEntry(item, "people", barred=_shown_a_judge(dossier, item.step)))
    if rival_lists(dossier):
        lists = Item(KEY_POINTS, dossier.case.key)
        found[lists] = QueueEntry(lists, "people")
    in_dispute = {entry.item.step for entry in found.values() if not entry.barred}

    for item, said, doubts in _reviewable(dossier, gold, thresholds):
        passes, value = all_tasks[item.task].passes, gold.values.get(item)
        against = value and [judge for judge, given in said.items() if passes(given) != passes(value)]
        if against or doubts or _is_drawn(dossier, item, percent):
            queue: Queue = "judge" if against else "low_confidence" if doubts else "spot_check"
            found.setdefault(
                item, QueueEntry(item, queue, frozenset(against or doubts), item.step in in_dispute)
            )
    entries = (entry._replace(slices=tuple(dossier.case.slices)) for entry in found.values())
    return sorted(entries, key=lambda entry: place(entry.item))


def _reviewable(
    dossier: Dossier, gold: Gold, thresholds: Mapping[tuple[int, str], Threshold]
) -> Iterator[tuple[Item, dict[int, str], list[int]]]:
    """Each item that may be reviewed, with the judges' values and the judges who doubted theirs.

    An item is here if people or a judge labelled it directly. Where its value follows from parts on both
    sides, those parts are here instead.
    """
    direct = {(label.rater, label.item): label for label in dossier.judged}
    said: dict[Item, dict[int, str]] = {item: {} for item in gold.labels}
    doubts: dict[Item, list[int]] = {}
    for judge, values in judge_values(dossier, thresholds).items():
        for item, value in values.items():
            label = direct.get((judge, item))
            if value and (label or item in gold.labels):
                said.setdefault(item, {})[judge] = value
                if label and label.confidence is not None and label.confidence < LOW_CONFIDENCE:
                    doubts.setdefault(item, []).append(judge)
    for item, by_judge in said.items():
        if _may_be_reviewed(dossier, gold, item):
            yield item, by_judge, doubts.get(item, [])


def _may_be_reviewed(dossier: Dossier, gold: Gold, item: Item) -> bool:
    if ruling := gold.rulings.get(item):
        return ruling.queue == "people" and item in gold.values
    if item in gold.labels:
        return item in gold.values and gold.labels[item][0].origin != "reused"
    if item in gold.undecided or item.claim in gold.not_factual:
        return False
    is_chunk = item.answer is None and isinstance(item.source, int)
    return not is_chunk or item.source in dossier.pool


def _is_drawn(dossier: Dossier, item: Item, percent: int) -> bool:
    """The item is its own seed, so the sample never changes, and a larger share only adds to it."""
    return (
        percent > 0
        and int(text_hash(f"{dossier.case.id} {(item.task, item.case, *item.place)}"), 16) % 100 < percent
    )
