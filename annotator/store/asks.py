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


def waiting(project: Project, rater: int) -> list[tuple[Step, int | None]]:
    """The steps that go first and that this person may take, each with the person who has it now.

    Their own come first. Another person's is offered once it lies idle or that person cannot sign in.
    """
    rows = project.execute(
        """select case_key, answer, iif(rater in (select rater from links), rater, null) as holder
           from asks where first and done != 1
           and (select retired from cases where key = case_key) = 0
           and case_key not in (select case_key from unusable)
           and not exists (
               select 1 from answers join runs on runs.key = run where answers.key = answer and retired)
           and (holder is null or holder = :rater or taken_at < strftime('%s') - :idle)
           order by holder is not :rater, key""",
        {"rater": rater, "idle": assignments.IDLE_SECONDS},
    )
    return list({Step(case, answer): holder for case, answer, holder in rows}.items())


def take(project: Project, rater: int, step: Step) -> None:
    """The case's other open steps go with it, since grading coverage needs the key points of the first."""
    project.execute(
        "update asks set rater = ?, taken_at = strftime('%s'), done = 0"
        " where case_key = ? and first and (done = 0 or answer is ?)",
        [rater, step.case, step.answer],
    )


def finish(project: Project, step: Step) -> None:
    sql = "update asks set done = 1 where case_key = ? and answer is ? and first"
    project.execute(sql, [step.case, step.answer])


def is_taken(project: Project, rater: int, step: Step) -> bool:
    """Whether the person is asked only the part of this step that goes first.

    Once that part is done, somebody who also has the whole case gets the whole step.
    """
    sql = "select min(done) from asks where case_key = ? and answer is ? and first and rater = ?"
    done = project.value(sql, [step.case, step.answer, rater])
    return done == 0 or (done is not None and not assignments.holds(project, rater, step.case))


def cases_waiting(project: Project) -> int:
    """How many cases have an ask that goes first and is not done."""
    return int(project.value("select count(distinct case_key) from asks where first and not done"))
