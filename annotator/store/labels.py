"""What raters have said: labels, rulings and submissions. Rows are only ever added."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec.json import Decoder
from msgspec.structs import asdict, astuple

from annotator.model.records import Item, Label, Ruling, Step
from annotator.store import Project, exposures
from annotator.store.cases import source_columns
from annotator.store.project import now

ITEM_COLUMNS = "task, case_key, answer, claim, coalesce(chunk, doc), point"
LABEL_COLUMNS = "rater, value, origin, blind, reason, guideline, score, confidence, detail, at"
RULING_COLUMNS = "lead, value, queue, blind, reason, cause, at, guideline"
BY_PEOPLE = "origin in ('page', 'filled', 'imported', 'fallback', 'suggested', 'carried')"  # for the index
# Many labels as one JSON array, which is read twice as fast as a row for each.
# SQLite's JSON rounds a float to 15 digits, so Python spells those.
AS_JSON = f"""json_group_array(json_array(json_array({ITEM_COLUMNS}),
    rater, value, origin, blind, reason, guideline,
    iif(score is null, null, repr(score)), iif(confidence is null, null, repr(confidence)),
    detail, at, key))"""
_LABELS = Decoder(list[Label], strict=False)


def from_json(array: str) -> list[Label]:
    """Read what `AS_JSON` selected, oldest first."""
    return sorted(_LABELS.decode(array), key=attrgetter("key"))


def _append(project: Project, table: str, columns: str, rows: Iterable[Label | Ruling]) -> None:
    names = [name for name in columns.split(", ") if name != "at"]
    fields, time = attrgetter(*names), now()

    def values(row: Label | Ruling) -> tuple[object, ...]:
        task, case, answer, claim, source, point = astuple(row.item)
        return task, case, answer, claim, *source_columns(source), point, *fields(row), row.at or time

    marks = ", ".join("?" * (8 + len(names)))
    project.execute_many(
        f"insert into {table} (task, case_key, answer, claim, chunk, doc, point, {', '.join(names)}, at)"
        f" values ({marks})",
        map(values, rows),
    )


def add(project: Project, labels: Iterable[Label]) -> None:
    """A label is stored as not blind if its author had seen others' labels on its step."""
    _append(project, "labels", LABEL_COLUMNS, exposures.marked(project, labels))


def add_rulings(project: Project, rulings: Iterable[Ruling]) -> None:
    _append(project, "rulings", RULING_COLUMNS, rulings)


def add_submission(project: Project, rater: int, step: Step) -> None:
    project.execute(
        "insert into submissions (case_key, answer, rater, last_label)"
        " select ?, ?, ?, coalesce(max(key), 0) from labels",
        [step.case, step.answer, rater],
    )


def latest(project: Project, rater: int, item: Item) -> Label | None:
    row = project.execute(
        f"select {LABEL_COLUMNS}, key from labels where case_key = ? and {BY_PEOPLE}"
        f" and answer is ? and rater = ? and ({ITEM_COLUMNS}) is (?, ?, ?, ?, ?, ?)"
        " order by key desc limit 1",
        [item.case, item.answer, rater, *astuple(item)],
    ).fetchone()
    return Label(item, *row) if row else None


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
                   where case_key = :case and json_extract(point.value, '$.id') = :point))
            from cases where key = :case
            """,
            asdict(item),
        )
    )


def count_by_guideline(project: Project, task: str) -> dict[tuple[int, int], int]:
    """How many of people's latest labels this task has, by guideline version and person."""
    latest = (
        "select max(key), guideline, rater, value from labels"
        f" where task = ? and origin in ('page', 'filled', 'imported') group by rater, {ITEM_COLUMNS}"
    )
    rows = project.execute(f"select guideline, rater, count(value) from ({latest}) group by 1, 2", [task])
    return {(guideline, rater): count for guideline, rater, count in rows if count}
