"""Who works on which case. A case has as many seats as the project's overlap asks."""

from collections.abc import Iterable

from annotator.store import Project, settings
from annotator.store.json_columns import to_json

IDLE_SECONDS = 2 * 60 * 60  # after this, a case that someone was handed and never began goes to another

# A seat's `done` is 0 or 1, or this where it was 1 and the case has changed since.
_REOPENED = 2

_SEATED = "exists (select 1 from seats where case_key = cases.key and rater = :rater)"
# Multiplying by 37 spreads the cases that get the overlap evenly through the project.
_OPEN_TO_RATER = f"""
    not {_SEATED}
    and (
        select count(*) from seats
        where case_key = cases.key and (done = 1 or rater in (select rater from links))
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
    """Those of the cases in which this person has a seat, or could take one."""
    rows = project.execute(
        "select key from cases where key in (select value from json_each(:cases))"
        f" and ({_SEATED} or {_OPEN_TO_RATER})",
        {**_parameters(project, rater), "cases": to_json(list(cases))},
    )
    return {key for (key,) in rows}


def first_unfinished(project: Project, rater: int) -> int | None:
    sql = "select case_key from seats where rater = ? and done in (0, ?) order by done, taken_at, case_key"
    key: int | None = project.value(f"{sql} limit 1", [rater, _REOPENED])
    return key


def reopened(project: Project, rater: int, most: int) -> list[int]:
    sql = "select case_key from seats where rater = ? and done = ? order by taken_at, case_key limit ?"
    return [key for (key,) in project.execute(sql, [rater, _REOPENED, most])]


def finished_count(project: Project, rater: int) -> int:
    return int(project.value("select count(*) from seats where rater = ? and done = 1", [rater]))


def take(project: Project, rater: int, cases: Iterable[int], *, done: bool = False) -> None:
    project.execute_many(
        "insert into seats (case_key, rater, done) values (?, ?, ?)"
        " on conflict do update set done = excluded.done where done != excluded.done",
        ((case, rater, done) for case in cases),
    )


def release_idle(project: Project) -> None:
    project.execute(
        """delete from seats
           where rater in (select key from raters) and done = 0 and taken_at < strftime('%s') - ?
           and not exists (select 1 from labels where case_key = seats.case_key and rater = seats.rater)
           and not exists (select 1 from point_lists where case_key = seats.case_key and rater = seats.rater)
        """,
        [IDLE_SECONDS],
    )


def reopen(project: Project, cases: Iterable[int] | None = None) -> None:
    """Say that these cases, or all, may hold new work for those who had finished them."""
    sql = f"update seats set done = {_REOPENED} where done = 1"
    if cases is None:
        project.execute(sql)
    else:
        project.execute(f"{sql} and case_key in (select value from json_each(?))", [to_json(list(cases))])
