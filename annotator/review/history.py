"""The rulings that were made, and their causes by slice."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from annotator.model.records import Cause, Item, Ruling
from annotator.review.queues import KEY_POINTS
from annotator.store import Project, cases, rulings


@dataclass
class PastRuling:
    """One ruling, with its latest reason and cause."""

    decision: Ruling
    undone: bool = False


def fold(decisions: Iterable[Ruling]) -> list[PastRuling]:
    """Rulings from the log of decisions, where a repeated value explains or restores a ruling.

    An item can have two at once: one that settled the people, and one that a later queue prompted.
    """
    records: list[PastRuling] = []
    live: dict[tuple[Item, bool], PastRuling] = {}
    for decision in decisions:
        slot = decision.item, decision.queue == "people"
        record = live.pop(slot, None)
        if record and record.decision.value == decision.value:
            record.decision = decision
            live[slot] = record
            continue
        if record:
            record.undone = True
        if decision.value:
            live[slot] = PastRuling(decision)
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
            live[points.case].pop().undone = True
    return sorted(found, key=lambda record: record.decision.at)[::-1]


def narrowed(
    project: Project, found: list[PastRuling], slice: str | None, cause: str | None
) -> list[PastRuling]:
    """Those behind one figure of the tally. The cause "none" means that none was given."""
    if slice:
        within = rulings.cases_in(project, [slice])
        found = [record for record in found if record.decision.item.case in within]
    if cause:
        standing = (record for record in found if not record.undone)
        counted = (record for record in standing if record.decision.item.task != KEY_POINTS)
        found = [record for record in counted if (record.decision.cause or "none") == cause]
    return found


def causes_by_slice(project: Project) -> dict[str | None, Counter[Cause | None]]:
    """The causes of the rulings that were not taken back. The slice None is all cases together."""
    slices = {case.key: case.slices for case in cases.load(project)}
    tally: defaultdict[str | None, Counter[Cause | None]] = defaultdict(Counter)
    for record in fold(rulings.load(project)):
        if not record.undone:
            for name in (None, *slices[record.decision.item.case]):
                tally[name][record.decision.cause] += 1
    return dict(sorted(tally.items(), key=lambda row: (-row[1].total(), row[0] or "")))
