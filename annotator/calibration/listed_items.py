"""The items behind a number."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from annotator.calibration import shares
from annotator.calibration.judge_agreement import NOT_JUDGED
from annotator.calibration.reporting import Basis, Report
from annotator.calibration.score_thresholds import latest_labels
from annotator.calibration.values import CaseValues
from annotator.language import N_
from annotator.model.gold import blind_gold, reviewed_gold
from annotator.model.items import wholes
from annotator.model.records import Item, Label, Rater
from annotator.model.tasks import FAIL, PASS, Task

SIDES = (FAIL, PASS)
SCORE_KINDS = ("scored", "share")


class Seen(NamedTuple):
    """An item's gold and a judge's value, each None where it is open."""

    task: Task
    gold: str | None
    said: str | None
    before: str | None = None  # by the judge that this one is compared with

    @property
    def compared(self) -> bool:
        return bool(self.gold and self.said)

    @property
    def good(self) -> bool:
        return self.task.passes(self.gold)

    @property
    def wrong(self) -> bool:
        return self.compared and self.good != self.task.passes(self.said)

    @property
    def was_wrong(self) -> bool:
        return self._replace(said=self.before).wrong


class ListKind(NamedTuple):
    title: str
    holds: Callable[[Seen], bool]
    names_judge: bool = True  # being on the list says something about the judge's label


KINDS = {
    "compared": ListKind(N_("Items that were compared"), lambda seen: seen.compared),
    "errors": ListKind(N_("Where the judge and people differ"), lambda seen: seen.wrong),
    "false_pass": ListKind(
        N_("The judge passes what people fail"), lambda seen: seen.wrong and not seen.good
    ),
    "false_fail": ListKind(N_("The judge fails what people pass"), lambda seen: seen.wrong and seen.good),
    "no_verdict": ListKind(N_("The judge gave no label"), lambda seen: bool(seen.gold) and seen.said is None),
    "not_judged": ListKind(
        N_("The judge was not asked"), lambda s: bool(s.gold) and s.said == NOT_JUDGED, False
    ),
    "disputed": ListKind(
        N_("People still dispute these"), lambda s: not s.gold and s.said != NOT_JUDGED, False
    ),
    "changed": ListKind(N_("Gold that review has changed"), lambda seen: True),
    "scored": ListKind(N_("Items by score"), lambda seen: bool(seen.gold)),
    "share": ListKind(N_("Scores beside the same share from gold"), lambda seen: True),
    "fixed": ListKind(N_("What was fixed"), lambda seen: seen.was_wrong and seen.compared and not seen.wrong),
    "broken": ListKind(
        N_("What broke"), lambda seen: seen.wrong and bool(seen.before) and not seen.was_wrong
    ),
}


class ListedItem(NamedTuple):
    case: CaseValues
    item: Item

    @property
    def by_people(self) -> dict[int, str]:
        people = self.case.people
        return {person: values[self.item] for person, values in people.items() if self.item in values}

    @property
    def is_disputed(self) -> bool:
        """Whether the item or one of its parts is in dispute, whatever labels the filters leave out."""
        dossier, tasks = self.case.whole, self.case.tasks
        disputed = {*blind_gold(dossier, tasks).disputed, *reviewed_gold(dossier, tasks).disputed}
        return not disputed.isdisjoint([self.item, *wholes(dossier).get(self.item, [])])

    @property
    def share(self) -> float | None:
        return shares.of(self.case, self.item)

    def said_by(self, judge: Rater) -> tuple[str | None, list[Label]]:
        """The judge's value, with its label, or with the labels that the value follows from."""
        given = latest_labels(self.case, judge)
        parts = [self.item] if self.item in given else wholes(self.case.whole).get(self.item, [])
        value = self.case.judges.get(judge.key, {}).get(self.item)
        return value, [given[part] for part in parts if part in given]


@dataclass(frozen=True)
class Query:
    task: Task
    kind: str
    judge: Rater
    slice: str | None = None
    basis: Basis = "blind"
    earlier: Rater | None = None  # keep to the items on which this judge has a label too
    gold: str | None = None  # a grade, or a side of the pass line
    said: str | None = None
    scores: tuple[float, float] | None = None
    cases: Collection[int] | None = None  # in the place of those that count toward the verdict

    @property
    def judges(self) -> list[Rater]:
        return [self.earlier, self.judge] if self.earlier else [self.judge]


def behind_judge(report: Report, query: Query) -> list[ListedItem]:
    if query.cases is None:
        cases = report.cases_for(query.task, query.slice, query.basis, *query.judges)
    else:
        cases = [case for case in report.cases if case.key in query.cases]
    return [ListedItem(case, item) for case in cases for item in _matching(case, query)]


def _matching(case: CaseValues, query: Query) -> Iterable[Item]:
    task, holds = query.task, KINDS[query.kind].holds
    reference = case.reviewed if query.basis == "reviewed" else case.blind
    said = case.judges.get(query.judge.key, {})
    before = case.judges.get(query.earlier.key, {}) if query.earlier else {}
    for item in _candidates(case, query, reference):
        if item.task == task.name and (not query.earlier or before.get(item)):
            seen = Seen(task, reference.get(item), said.get(item, NOT_JUDGED), before.get(item))
            if holds(seen) and _is(task, seen.gold, query.gold) and _is(task, seen.said, query.said):
                yield item


def _candidates(case: CaseValues, query: Query, with_gold: Iterable[Item]) -> Iterable[Item]:
    if query.kind == "changed":
        return case.changed
    if query.kind not in SCORE_KINDS:
        return with_gold
    low, high = query.scores or (float("-inf"), float("inf"))
    given = case.in_run(latest_labels(case, query.judge))
    scored = [item for item, label in given.items() if label.score is not None and low <= label.score <= high]
    return [item for item in scored if query.kind == "scored" or shares.of(case, item) is not None]


def _is(task: Task, value: str | None, wanted: str | None) -> bool:
    if wanted in SIDES:
        return task.passes(value) == (wanted == PASS)
    return wanted in (None, value)


def behind_people(
    report: Report, task: Task, slice: str | None, people: Collection[int] = (), *, differing: bool = False
) -> list[ListedItem]:
    """The items with two labels or more, among them those of all these people.

    `differing` keeps those with two grades: between the two people if two are named, else among all.
    """
    listing = []
    for case in report.cases_for(task, slice, "blind"):
        labelled = (item for values in case.people.values() for item in values if item.task == task.name)
        for item in dict.fromkeys(labelled):
            given = ListedItem(case, item).by_people
            if len(given) > 1 and given.keys() >= set(people):
                grades = {given[person] for person in (people if len(people) > 1 else given)}
                if len(grades) > 1 or not differing:
                    listing.append(ListedItem(case, item))
    return listing
