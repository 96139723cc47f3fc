"""What people are asked about, and who has taken the asks that go first."""

from collections.abc import Collection
from typing import Any

from msgspec.json import decode
from msgspec.structs import asdict

from annotator.model.records import Ask, Item, Step
from annotator.store import Project, assignments
from annotator.store.json_columns import to_json

COLUMNS = "case_key, answer, task, item, first, rater, chosen_by"


def from_row(row: tuple[Any, ...]) -> Ask:
    case, answer, task, item, first, rater, chosen_by = row
    return Ask(Step(case, answer), task, item and Item(**decode(item)), bool(first), rater, chosen_by)


def add(project: Project, asks: Collection[Ask]) -> None:
    project.execute_many(
        f"insert or ignore into asks ({COLUMNS}) values (?, ?, ?, ?, ?, ?, ?)",
        (
            (
                a.step.case,
                a.step.answer,
                a.task,
                a.item and to_json(asdict(a.item)),
                a.first,
                a.rater,
                a.chosen_by,
            )
            for a in asks
        ),
    )
    assignments.reopen(project, {ask.step.case for ask in asks if not ask.first})


def take_next(project: Project, rater: int) -> Step | None:
    """Give the person a step that goes first: their own, else a free one, else one that lies idle."""
    row = project.execute(
        """select case_key, answer from asks where first and not done
           and (select retired from cases where key = case_key) = 0
           and case_key not in (select case_key from unusable)
           and not exists (
               select 1 from answers join runs on runs.key = run where answers.key = answer and retired)
           and (rater is null or rater = :rater or taken_at < strftime('%s') - :idle
                or rater not in (select rater from links))
           order by rater is not :rater, key limit 1""",
        {"rater": rater, "idle": assignments.IDLE_SECONDS},
    ).fetchone()
    if row:
        # The whole case, since an answer's coverage needs the key points of the step before it.
        sql = "update asks set rater = ?, taken_at = strftime('%s') where case_key = ? and first and not done"
        project.execute(sql, [rater, row[0]])
    return Step(*row) if row else None


def finish(project: Project, step: Step) -> None:
    sql = "update asks set done = 1 where case_key = ? and answer is ? and first"
    project.execute(sql, [step.case, step.answer])


def is_taken(project: Project, rater: int, step: Step) -> bool:
    """Whether the person is asked only the part of this step that goes first."""
    sql = "select 1 from asks where case_key = ? and answer is ? and first and rater = ?"
    taken = project.value(f"{sql} and not done", [step.case, step.answer, rater])
    earlier = project.value(sql, [step.case, step.answer, rater])
    return bool(taken or (earlier and not assignments.holds(project, rater, step.case)))
