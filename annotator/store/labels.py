"""What raters have said and seen: labels, decisions, submissions and reveals. Rows are only ever added."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict, astuple

from annotator.model.records import Item, Label, Reveal, Ruling, Step
from annotator.store import Project
from annotator.store.cases import source_columns
from annotator.store.project import now

ITEM_COLUMNS = "task, case_key, answer, claim, coalesce(chunk, doc), point"
LABEL_COLUMNS = "rater, value, origin, blind, reason, guideline, score, confidence, detail, at"
# SQLite's JSON rounds a float to 15 digits, so Python spells those.
AS_JSON = f"""json_array(json_array({ITEM_COLUMNS}), rater, value, origin, blind, reason, guideline,
    iif(score is null, null, repr(score)), iif(confidence is null, null, repr(confidence)),
    detail, at, key)"""
DECISION_COLUMNS = "lead, value, queue, blind, reason, cause, at"


def _append(project: Project, table: str, columns: str, rows: Iterable[Label | Ruling]) -> None:
    def values(row: Label | Ruling) -> tuple[Any, ...]:
        item = row.item
        return (
            item.task,
            item.case,
            item.answer,
            item.claim,
            *source_columns(item.source),
            item.point,
            *astuple(row)[1:-2],
            row.at or time,
        )

    time = now()
    marks = ", ".join("?" * (8 + columns.count(",")))
    project.execute_many(
        f"insert into {table} (task, case_key, answer, claim, chunk, doc, point, {columns}) values ({marks})",
        map(values, rows),
    )


def add(project: Project, labels: Iterable[Label]) -> None:
    _append(project, "labels", LABEL_COLUMNS, labels)


def add_rulings(project: Project, decisions: Iterable[Ruling]) -> None:
    _append(project, "decisions", DECISION_COLUMNS, decisions)


def add_submission(project: Project, rater: int, step: Step) -> None:
    project.execute(
        "insert into submissions (case_key, answer, rater, last_label)"
        " select ?, ?, ?, coalesce(max(key), 0) from labels",
        [step.case, step.answer, rater],
    )


def add_reveals(project: Project, reveals: Iterable[Reveal]) -> None:
    project.execute_many(
        "insert or ignore into reveals (case_key, answer, rater, judge) values (?, ?, ?, ?)",
        ((reveal.step.case, reveal.step.answer, reveal.rater, reveal.judge) for reveal in reveals),
    )


def has_seen(project: Project, rater: int, step: Step) -> bool:
    sql = "select 1 from reveals where case_key = ? and answer is ? and (rater = ? or rater is null)"
    return bool(project.value(sql, [step.case, step.answer, rater]))


def latest(project: Project, rater: int, item: Item) -> Label | None:
    row = project.execute(
        f"select {LABEL_COLUMNS}, key from labels where case_key = ? and rater = ?"
        f" and ({ITEM_COLUMNS}) is (?, ?, ?, ?, ?, ?) order by key desc limit 1",
        [item.case, rater, *astuple(item)],
    ).fetchone()
    return Label(item, *row) if row else None


def is_new_change(project: Project, id: str) -> bool:
    return project.execute("insert or ignore into changes values (?)", [id]).rowcount == 1


def parts_belong(project: Project, item: Item) -> bool:
    """Whether the item's answer, claim, source and key point are its case's, now or in the past."""
    return bool(
        project.value(
            """
            select (:answer is null or :case = (select case_key from answers where key = :answer))
               and (:claim is null or :answer = (select answer from claims where key = :claim))
               and (:source is null or exists (
                   select 1 from pool left join chunks on chunks.key = chunk where case_key = :case
                   and (coalesce(chunk, doc) = :source or (typeof(:source) = 'text' and doc_id = :source))))
               and (:point is null or exists (
                   select 1 from point_lists, json_each(points) as point
                   where case_key = :case and json_extract(point.value, '$[0]') = :point))
            from cases where key = :case
            """,
            asdict(item),
        )
    )


def count_by_guideline(project: Project, task: str) -> dict[int, int]:
    """How many of people's latest labels under this task were made under each version of its guideline."""
    latest = (
        "select max(key), guideline, value from labels"
        f" where task = ? and origin in ('page', 'filled', 'imported') group by rater, {ITEM_COLUMNS}"
    )
    return dict(project.execute(f"select guideline, count(value) from ({latest}) group by 1", [task]))
