"""The one way to show a judge's labels on single items, for pages, commands and exports alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Generic, TypeVar

from msgspec.structs import replace

from annotator.blindness import exposures, test_split, totals
from annotator.blindness.exposures import COMMAND, Viewer
from annotator.model.gold import blind_gold
from annotator.model.items import related_tasks
from annotator.model.records import Dossier, Item, Step
from annotator.store import Project, dossiers, runs, tasks

T = TypeVar("T")


@dataclass
class Handout(Generic[T]):
    entries: list[T] = field(default_factory=list)  # those to show now
    total: int = 0  # how many may be shown, on all pages
    in_split: list[T] = field(default_factory=list)  # in the test split, or may yet be
    in_dispute: list[T] = field(default_factory=list)  # held back until people's dispute is settled
    # By case. They hold judges' labels on the steps of `entries` alone.
    dossiers: dict[int, Dossier] = field(default_factory=dict)


def hand_out(
    project: Project,
    viewer: Viewer,
    entries: Iterable[T],
    items_of: Callable[[T], Iterable[Item]],
    *,
    loaded: Iterable[Dossier] | None = None,
    part: slice = slice(None),
    even_disputed: bool = False,
    draw_split: bool = True,
) -> Handout[T]:
    """Sort out the entries that the viewer may see, record that they see this `part`, and read its labels.

    An entry is anything that gives away a judge's label on `items_of(entry)`, such as a row of a list.
    A step with an open dispute is held back, since a lead who has seen a judge there cannot settle it blind.
    Raises `NotOfferedYet` or `StillYours` where a page must ask first. A command draws the test split;
    without `draw_split` it holds back whatever has gold until the lead has decided on one.
    """
    listed = [(entry, list(items_of(entry))) for entry in entries]
    by_case = _dossiers_of(project, [item for _entry, items in listed for item in items], loaded)
    every_item = () if test_split.is_decided(project) else (i for _entry, items in listed for i in items)
    beside_gold = {item for item in every_item if _has_gold(by_case[item.case], item)}
    if beside_gold and draw_split:
        if viewer != COMMAND:
            raise test_split.NotOfferedYet
        test_split.decide(project, draw=True)
        beside_gold.clear()
    hidden, known_tasks = test_split.hidden_cases(project), tasks.load(project)

    @cache
    def disputed_steps(case: int) -> set[Step]:
        steps = {item.step for item in blind_gold(by_case[case], known_tasks).disputed}
        return {step for step in steps if not exposures.has_seen_judge(by_case[case], viewer.person, step)}

    handout: Handout[T] = Handout()
    allowed = []
    for entry, items in listed:
        if any(item.case in hidden or item in beside_gold for item in items):
            handout.in_split.append(entry)
        elif not even_disputed and any(item.step in disputed_steps(item.case) for item in items):
            handout.in_dispute.append(entry)
        else:
            allowed.append((entry, items))
    handout.entries, handout.total = [entry for entry, _items in allowed[part]], len(allowed)

    steps = {item.step for _entry, items in allowed[part] for item in items}
    shown = totals.with_judges(project, [by_case[case] for case in sorted({step.case for step in steps})])
    exposures.reveal(project, viewer, steps, judge=True, loaded=shown)
    for dossier in shown:
        judged = [label for label in dossier.judged if label.item.step in steps]
        handout.dossiers[dossier.case.key] = replace(dossier, judged=judged)
    return handout


def hand_out_all(
    project: Project, viewer: Viewer, loaded: list[Dossier], *, even_disputed: bool
) -> Handout[Item]:
    """Every judge's label in these cases, for an export."""
    items = {label.item for dossier in totals.with_judges(project, loaded) for label in dossier.judged}
    return hand_out(project, viewer, items, lambda item: [item], loaded=loaded, even_disputed=even_disputed)


def _dossiers_of(project: Project, items: list[Item], loaded: Iterable[Dossier] | None) -> dict[int, Dossier]:
    if loaded is None:
        of_runs = runs.of_answers(project, {item.answer for item in items if item.answer})
        loaded = dossiers.load(project, {item.case for item in items}, runs=of_runs, whole_pool=True)
    return {dossier.case.key: dossier for dossier in loaded}


def _has_gold(dossier: Dossier, item: Item) -> bool:
    names = related_tasks(item.task)
    return any(label.item.task in names and label.item.answer == item.answer for label in dossier.labels)
