"""The rulings that were made, their causes by slice, and where experts left notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from annotator.model.records import Case, Cause, Item, Ruling
from annotator.review.queues import KEY_POINTS
from annotator.store import Project, cases, rulings


@dataclass
class PastRuling:
    """One ruling, with its latest reason and cause."""

    ruling: Ruling
    undone: Ruling | None = None  # the entry that took it back or replaced it, which says who and when


def fold(log: Iterable[Ruling]) -> list[PastRuling]:
    """Fold the stored rows into rulings. A row that repeats a value gives its reason, or restores it.

    An item can have two at once: one that settled the people, and one that a later queue prompted.
    """
    records: list[PastRuling] = []
    live: dict[tuple[Item, bool], PastRuling] = {}
    for ruling in log:
        slot = ruling.item, ruling.queue == "people"
        record = live.pop(slot, None)
        if record and record.ruling.value == ruling.value:
            record.ruling = ruling
            live[slot] = record
            continue
        if record:
            record.undone = ruling
        if ruling.value:
            live[slot] = PastRuling(ruling)
            records.append(live[slot])
    return records


def records(project: Project) -> list[PastRuling]:
    """Every ruling and merge, newest first."""
    found = fold(rulings.load(project))
    live: defaultdict[int, list[PastRuling]] = defaultdict(list)
    for at, points in rulings.merges(project):
        if points.state == "merged":
            item = Item(KEY_POINTS, points.case)
            found.append(
                PastRuling(Ruling(item, points.rater, "merged", "people", True, points.reason, at=at))
            )
            live[points.case].append(found[-1])
        elif live[points.case]:
            taken_back = Ruling(Item(KEY_POINTS, points.case), points.rater, None, "people", True, at=at)
            live[points.case].pop().undone = taken_back
    return sorted(found, key=lambda record: record.ruling.at)[::-1]


def narrowed(
    project: Project, found: list[PastRuling], slice: str | None, cause: str | None
) -> list[PastRuling]:
    """Those behind one figure of the tally. The cause "none" means that none was given."""
    if slice:
        within = rulings.cases_in(project, [slice])
        found = [record for record in found if record.ruling.item.case in within]
    if cause:
        in_force = (record for record in found if not record.undone)
        counted = (record for record in in_force if record.ruling.item.task != KEY_POINTS)
        found = [record for record in counted if (record.ruling.cause or "none") == cause]
    return found


def causes_by_slice(project: Project) -> dict[str | None, Counter[Cause | None]]:
    """The causes of the rulings that were not taken back. The slice None is all cases together."""
    slices = {case.key: case.slices for case in cases.load(project)}
    tally: defaultdict[str | None, Counter[Cause | None]] = defaultdict(Counter)
    for record in fold(rulings.load(project)):
        if not record.undone:
            for name in (None, *slices[record.ruling.item.case]):
                tally[name][record.ruling.cause] += 1
    return dict(sorted(tally.items(), key=lambda row: (-row[1].total(), row[0] or "")))


def cases_with_notes(project: Project) -> list[Case]:
    """A note needs no dispute to matter, and one on an undisputed item is in no queue."""
    noted = rulings.cases_with_notes(project)
    return [case for case in cases.load(project) if case.key in noted] if noted else []
