"""Who has seen others' labels on which step, and the test split."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from msgspec.json import decode
from msgspec.structs import replace

from annotator.model.records import EVERYONE, Exposure, Label, Step
from annotator.store import Project, raters, settings
from annotator.store.json_columns import to_json

COLUMNS = "case_key, answer, viewer, judge, claims, points, last_label, slices"


def from_row(row: tuple[Any, ...]) -> Exposure:
    case, answer, viewer, judge, claims, points, last_label, slices = row
    parts = tuple(decode(claims)), tuple(decode(points))
    return Exposure(
        viewer, Step(case, answer), bool(judge), *parts, last_label, slices and tuple(decode(slices))
    )


def add(project: Project, exposures: Iterable[Exposure]) -> None:
    def row(each: Exposure) -> tuple[object, ...]:
        parts = to_json(each.claims), to_json(each.points)
        slices = None if each.slices is None else to_json(each.slices)
        return each.step.case, each.step.answer, each.viewer, each.judge, *parts, slices

    project.execute_many(
        f"insert into exposures ({COLUMNS}) select ?, ?, ?, ?, ?, ?, coalesce(max(key), 0), ? from labels",
        map(row, exposures),
    )


def marked(project: Project, labels: Iterable[Label]) -> Iterator[Label]:
    """The labels, with `blind` taken off those whose author had been exposed.

    A case file has no author, so its gold is not blind once anyone has seen a judge on the step.
    """
    people = cache(lambda: raters.load(project))

    @cache
    def of_case(case: int) -> list[Exposure]:
        return list(
            map(from_row, project.execute(f"select {COLUMNS} from exposures where case_key = ?", [case]))
        )

    def ends_blindness(exposure: Exposure, label: Label) -> bool:
        if label.origin == "fallback":
            return exposure.judge
        return label.origin in ("page", "filled", "imported") and exposure.reached(people()[label.rater])

    for label in labels:
        on_step = (each for each in of_case(label.item.case) if each.step.answer == label.item.answer)
        yield replace(label, blind=False) if any(ends_blindness(each, label) for each in on_step) else label


def cases_quoted_in_guidelines(project: Project) -> set[int]:
    return {
        case for (case,) in project.execute("select case_key from exposures where viewer = ?", [EVERYONE])
    }


def cases_with_judge_seen(project: Project) -> set[int]:
    """Those in which somebody saw a judge's label on a step that people have labelled too."""
    rows = project.execute(
        "select distinct case_key from exposures where judge and exists"
        " (select 1 from labels where case_key = exposures.case_key and answer is exposures.answer"
        " and origin != 'judge')"
    )
    return {case for (case,) in rows}


def retired_runs_with_judge_seen(project: Project) -> list[int]:
    rows = project.execute(
        """select key from runs where retired and exists (
           select 1 from answers join exposures using (case_key)
           where run = runs.key and answer = answers.key and judge)"""
    )
    return [run for (run,) in rows]


def test_split(project: Project) -> frozenset[int] | None:
    """None until it has been drawn or declined."""
    if not settings.get(project, "mistakes_opened", False):
        return None
    return frozenset(case for (case,) in project.execute("select case_key from test_split"))


def save_test_split(project: Project, cases: Iterable[int]) -> None:
    project.execute_many("insert into test_split values (?)", ((case,) for case in cases))
    settings.save(project, mistakes_opened=True)


def picked_by_judges(project: Project) -> dict[int, list[int]]:
    rows = project.execute("select rater, json_group_array(case_key) from picked_by_judge group by rater")
    return {judge: decode(cases) for judge, cases in rows}


def add_picked_by_judge(project: Project, judge: int, cases: Iterable[int]) -> None:
    project.execute_many(
        "insert or ignore into picked_by_judge values (?, ?)", ((judge, case) for case in cases)
    )
