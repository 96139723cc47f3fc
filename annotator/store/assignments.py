"""Who works on which case. A case is assigned to as many people as the project's overlap asks."""

from collections.abc import Iterable

from annotator.store import Project, settings
from annotator.store.json_columns import to_json

IDLE_SECONDS = 2 * 60 * 60  # after this, a case that someone was handed and never began goes to another

# `done`, of an assignment or an ask, is 0 or 1, or this where it was 1 and the case has changed since.
_REOPENED = 2

_ASSIGNED = "exists (select 1 from assignments where case_key = cases.key and rater = :rater)"
# Multiplying by 37 spreads the cases that get the overlap evenly through the project.
_OPEN_TO_RATER = f"""
    log is null and retired = 0 and key not in (select case_key from unusable) and
    not {_ASSIGNED}
    and (
        select count(*) from assignments
        where case_key = cases.key and (done != 0 or rater in (select rater from links))
    ) < iif(cases.key * 37 % 100 < :percent, :overlap, 1)
    and (not exists (select 1 from specialists) or coalesce((
        select max(rater = :rater) from specialists where slice in (select value from json_each(slices))
    ), 1))
"""


def _parameters(project: Project, rater: int) -> dict[str, int]:
    chosen = settings.load(project)
    return {"rater": rater, "overlap": chosen.overlap, "percent": chosen.overlap_percent}


def first_free(project: Project, rater: int) -> int | None:
    """The next case that wants this person: those of their own slices first."""
    mine = """exists (
        select 1 from specialists where rater = :rater and slice in (select value from json_each(slices)))"""
    specialist = project.value("select 1 from specialists where rater = ?", [rater])
    for narrowed in (mine, "1") if specialist else ("1",):
        sql = (
            f"select key from cases where {narrowed} and {_OPEN_TO_RATER} order by priority desc, key limit 1"
        )
        if key := project.value(sql, _parameters(project, rater)):
            return int(key)
    return None


def held_or_free(project: Project, rater: int, cases: Iterable[int]) -> set[int]:
    """Those of the cases that this person is assigned, or could be."""
    rows = project.execute(
        "select key from cases where key in (select value from json_each(:cases))"
        f" and ({_ASSIGNED} or {_OPEN_TO_RATER})",
        {**_parameters(project, rater), "cases": to_json(list(cases))},
    )
    return {key for (key,) in rows}


def first_unfinished(project: Project, rater: int) -> int | None:
    sql = "select case_key from assignments where rater = ? and done in (0, ?)"
    key: int | None = project.value(f"{sql} order by done, taken_at, case_key limit 1", [rater, _REOPENED])
    return key


def reopened(project: Project, rater: int, most: int) -> list[int]:
    sql = "select case_key from assignments where rater = ? and done = ? order by taken_at, case_key limit ?"
    return [key for (key,) in project.execute(sql, [rater, _REOPENED, most])]


def take_abandoned(project: Project, most: int) -> list[int]:
    """Changed cases whose people are all unable to sign in. Each is given once, until it changes again."""
    rows = project.execute(
        """select case_key from assignments group by case_key
           having max(done = ?) and not max(rater in (select rater from links)) limit ?""",
        [_REOPENED, most],
    ).fetchall()
    project.execute_many(f"update assignments set done = 1 where case_key = ? and done = {_REOPENED}", rows)
    return [key for (key,) in rows]


def finished_count(project: Project, rater: int) -> int:
    sql = "select count(*) from assignments join cases on key = case_key where not retired"
    return int(project.value(f"{sql} and rater = ? and done = 1", [rater]))


def of_person(project: Project, rater: int) -> dict[int, bool]:
    """The person's cases, and whether each is known to be done."""
    return dict(project.execute("select case_key, done = 1 from assignments where rater = ?", [rater]))


def holds(project: Project, rater: int, case: int) -> bool:
    return bool(project.value("select 1 from assignments where case_key = ? and rater = ?", [case, rater]))


def take(project: Project, rater: int, cases: Iterable[int], *, done: bool = False) -> None:
    """Assign the cases to the person. A log's trace is never assigned."""
    project.execute_many(
        """insert into assignments (case_key, rater, done) select :case, :rater, :done
           where (select log from cases where key = :case) is null
           on conflict (case_key, rater) do update set done = excluded.done where done != excluded.done""",
        ({"case": case, "rater": rater, "done": done} for case in cases),
    )


def release_idle(project: Project, seconds: int) -> None:
    """Take back the cases that were handed out this long ago and never begun."""
    project.execute(
        """delete from assignments as idle
           where rater in (select key from raters) and done = 0 and taken_at <= strftime('%s') - ?
           and not exists (select 1 from labels where (case_key, rater) = (idle.case_key, idle.rater))
           and not exists (select 1 from point_lists where (case_key, rater) = (idle.case_key, idle.rater))
        """,
        [seconds],
    )


def reopen(project: Project, cases: Iterable[int] | None = None) -> None:
    """Say that these cases, or all, may hold new work for those who had finished them."""
    chosen = [] if cases is None else [to_json(list(cases))]
    where = "and case_key in (select value from json_each(?))" if chosen else ""
    for table in ("assignments", "asks"):
        project.execute(f"update {table} set done = {_REOPENED} where done = 1 {where}", chosen)
