"""Rulings and merges across all cases, and a cheap sign that a case has changed."""

from collections.abc import Hashable

from annotator.model.records import Item, PointList, Ruling
from annotator.store import Project, cases, labels
from annotator.store.json_columns import to_json


def load(project: Project) -> list[Ruling]:
    sql = f"select {labels.ITEM_COLUMNS}, {labels.RULING_COLUMNS}, key from rulings order by key"
    return [Ruling(Item(*row[:6]), *row[6:]) for row in project.execute(sql)]


def merges(project: Project) -> list[tuple[str, PointList]]:
    """Each merge of key points, and each taking back of one, with its time."""
    rows = project.execute(
        f"select at, {cases.POINT_LIST_COLUMNS}, key from point_lists"
        " where state in ('merged', 'unmerged') order by key"
    )
    return [(row[0], cases.point_list_from_row(row[1:])) for row in rows]


def revisions(project: Project) -> dict[int, Hashable]:
    """For each case, a value that changes whenever its gold or a judge's label on it may have."""
    # An undo frees keys for later rows, so the newest key alone would not show it.
    # Only the answers that a dossier holds count, so that nightly runs and their judges' labels cost nothing.
    by_people = f"from labels where case_key = cases.key and {labels.BY_PEOPLE}"
    by_judges = "from labels where case_key = cases.key and origin = 'judge'"
    rows = project.execute(
        f"""
        select key, slices, question, asker, history,
            (select total(undone) from journal),
            (select max(key) from corpora),
            (select group_concat(key) from runs where retired),
            (select group_concat(panel || ' ' || member) from panel_members),
            (select group_concat(rater || ' ' || threshold || ' ' || lower_is_better) from thresholds),
            (select count(*) from pool where case_key = cases.key and asked),
            (select max(key) {by_people}),
            (select max(key) {by_judges} and answer is null),
            (select max(key) from exposures where case_key = cases.key and judge),
            (select max(key) from asks where case_key = cases.key),
            (select max(key) from rulings where case_key = cases.key),
            (select max(key) from submissions where case_key = cases.key),
            (select max(key) from point_lists where case_key = cases.key),
            (select total((select max(key) {by_judges} and answer = held.answer))
                || ' ' || total((select total(key) from claims where answer = held.answer and rank not null))
             from (select answer {by_people} and answer is not null
                   union select answer from asks where case_key = cases.key
                   union select answer from rulings where case_key = cases.key) as held)
        from cases where key in (select value from json_each(?)) order by key
        """,
        [to_json(cases.to_label(project))],
    )
    return {row[0]: row for row in rows}


def cases_in(project: Project, slices: list[str]) -> set[int]:
    rows = project.execute(
        "select cases.key from cases, json_each(slices)"
        " where log is null and value in (select value from json_each(?))",
        [to_json(slices)],
    )
    return {key for (key,) in rows}


def cases_with_notes(project: Project) -> set[int]:
    """The cases in use on which somebody has submitted a note from the labelling page."""
    rows = project.execute(
        f"""select key from cases where {cases.IN_GOLD_SET} and exists (
            select 1 from labels join submissions using (case_key, rater)
            where case_key = cases.key and origin in ('page', 'filled') and reason != ''
            and submissions.answer is labels.answer and last_label >= labels.key)"""
    )
    return {key for (key,) in rows}
