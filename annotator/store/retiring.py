"""Retiring cases and runs, questions that experts call unusable, and copying a case."""

from collections.abc import Iterable

from annotator.store import Project
from annotator.store.json_columns import to_json


def retire_cases(project: Project, keys: Iterable[int], retired: bool) -> int:
    return _set_retired(project, "cases", keys, retired)


def retire_runs(project: Project, keys: Iterable[int], retired: bool) -> int:
    return _set_retired(project, "runs", keys, retired)


def _set_retired(project: Project, table: str, keys: Iterable[int], retired: bool) -> int:
    sql = f"update {table} set retired = ? where retired != ? and key in (select value from json_each(?))"
    return project.execute(sql, [retired, retired, to_json(list(keys))]).rowcount


def is_unusable(project: Project, case: int) -> bool:
    return bool(project.value("select 1 from unusable where case_key = ?", [case]))


def unusable(project: Project) -> list[tuple[int, int, str]]:
    """Each case that somebody called unusable, with that person and their reason."""
    return project.execute("select case_key, rater, reason from unusable").fetchall()


def add_unusable(project: Project, case: int, person: int, reason: str) -> None:
    project.execute("insert or replace into unusable values (?, ?, ?)", [case, person, reason])


def clear_unusable(project: Project, keys: Iterable[int]) -> None:
    project.execute_many("delete from unusable where case_key = ?", ((key,) for key in keys))


def rename_case(project: Project, key: int, id: str) -> None:
    project.execute("update cases set id = ? where key = ?", [id, key])


def copy_material(project: Project, old: int, new: int) -> None:
    """Give a case another's passages and answers, with what was asked and seen of them."""
    cases = {"old": old, "new": new}
    project.execute(
        "insert into pool (case_key, chunk, doc, asked) select :new, chunk, doc, asked from pool"
        " where case_key = :old order by key",
        cases,
    )
    project.execute(
        "insert into answers (case_key, run, text, stages, trace) select :new, run, text, stages, trace"
        " from answers where case_key = :old order by key",
        cases,
    )
    twins = """with twins (old, new) as (
        select null, null union all
        select was.key, copy.key from answers as was join answers as copy using (run)
        where was.case_key = :old and copy.case_key = :new)"""
    for sql in (
        """insert into claims (answer, rank, text, start, end, citations, position, invented)
           select new, rank, text, start, end, citations, position, invented
           from claims join twins on answer = old where rank is not null order by key""",
        """insert or ignore into asks (case_key, answer) select :new, new
           from asks join twins on answer = old where case_key = :old and task is null""",
        """insert into exposures (case_key, answer, viewer, judge, claims, points, last_label)
           select :new, new, viewer, judge, '[]', '[]', last_label
           from exposures join twins on answer is old where case_key = :old""",
        "insert into test_split select :new from test_split where case_key = :old",
    ):
        project.execute(f"{twins} {sql}", cases)
