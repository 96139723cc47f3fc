"""A judge's runs, every request and reply in them, and what came of each item."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from msgspec.json import decode
from msgspec.structs import asdict

from annotator.model.records import Item
from annotator.store import Project
from annotator.store.json_columns import to_json

State = Literal["running", "done", "cancelled", "stopped"]


class JobScope(NamedTuple):
    answers_of: int | None = None  # a run of the RAG system
    gold_only: bool = False
    repeat: bool = False  # ask again what has a verdict, to compare; it leaves no labels


class Job(NamedTuple):
    key: int
    version: int
    scope: JobScope
    server: str
    concurrency: int
    total: int
    state: State
    message: str  # why it stopped, or what it is waiting for
    at: str


class Exchange(NamedTuple):
    status: int | None  # None where no reply came
    request: str
    reply: str
    model: str | None = None
    tokens_in: int = 0
    tokens_out: int = 0


class Outcome(NamedTuple):
    item: Item
    exchange: int | None
    value: str | None
    earlier: str | None
    reason: str


class JobCounts(NamedTuple):
    verdicts: int
    failures: int
    requests: int
    tokens_in: int
    tokens_out: int


_EXCHANGE = ", ".join(Exchange._fields)
_OUTCOME = ", ".join(Outcome._fields)


def load(project: Project) -> dict[int, Job]:
    return {row[0]: _run(row) for row in project.execute("select * from judge_runs order by key")}


def under_way(project: Project) -> list[Job]:
    return [run for run in load(project).values() if run.state == "running"]


def one(project: Project, key: int) -> Job:
    return _run(project.execute("select * from judge_runs where key = ?", [key]).fetchone())


def _run(row: tuple[Any, ...]) -> Job:
    return Job._make((*row[:2], JobScope(**decode(row[2])), *row[3:]))


def add(project: Project, version: int, scope: JobScope, server: str, concurrency: int, total: int) -> int:
    sql = "insert into judge_runs (version, scope, server, concurrency, total) values (?, ?, ?, ?, ?)"
    return (
        project.execute(sql, [version, to_json(scope._asdict()), server, concurrency, total]).lastrowid or 0
    )


def save_total(project: Project, run: int, total: int) -> None:
    project.execute("update judge_runs set total = ? where key = ?", [total, run])


def save_state(project: Project, run: int, state: State, message: str = "") -> None:
    """A run that has ended stays as it ended."""
    with project.writing():
        sql = "update judge_runs set state = ?, message = ? where key = ? and state = 'running'"
        project.execute(sql, [state, message, run])


def add_exchange(project: Project, run: int, fingerprint: str, exchange: Exchange) -> int:
    sql = f"insert into judge_exchanges (run, fingerprint, {_EXCHANGE}) values (?, ?, ?, ?, ?, ?, ?, ?)"
    with project.writing():
        return project.execute(sql, [run, fingerprint, *exchange]).lastrowid or 0


def exchange(project: Project, key: int) -> Exchange | None:
    row = project.execute(f"select {_EXCHANGE} from judge_exchanges where key = ?", [key]).fetchone()
    return Exchange(*row) if row else None


def paid_replies(project: Project, fingerprints: Iterable[str]) -> list[tuple[str, int, str]]:
    """The fingerprint, key and text of each reply to one of these requests, oldest first."""
    return project.execute(
        "select fingerprint, key, reply from judge_exchanges"
        " where fingerprint in (select value from json_each(?)) and status = 200 order by key",
        [to_json(list(fingerprints))],
    ).fetchall()


def last_accepted_request(project: Project, run: int) -> dict[str, Any] | None:
    sql = "select request from judge_exchanges where key = (select max(exchange) from judge_outcomes"
    request = project.value(f"{sql} where run = ? and value is not null)", [run])
    return decode(request) if request else None


def add_outcomes(project: Project, run: int, outcomes: Iterable[Outcome]) -> None:
    project.execute_many(
        f"insert into judge_outcomes (run, {_OUTCOME}) values (?, ?, ?, ?, ?, ?)",
        ((run, to_json(asdict(outcome.item)), *outcome[1:]) for outcome in outcomes),
    )


def outcomes(project: Project, run: int) -> list[Outcome]:
    rows = project.execute(f"select {_OUTCOME} from judge_outcomes where run = ? order by key", [run])
    return [Outcome(Item(**decode(item)), *rest) for item, *rest in rows]


def items_answered_by(project: Project, exchange: int) -> list[tuple[int, Item]]:
    """Each item that rests on this exchange, with the version that judged it."""
    rows = project.execute(
        "select version, item from judge_outcomes join judge_runs on judge_runs.key = run where exchange = ?",
        [exchange],
    )
    return [(version, Item(**decode(item))) for version, item in rows]


def tally(project: Project, run: int) -> JobCounts:
    row = project.execute(
        """select * from
           (select count(value), count(*) - count(value) from judge_outcomes where run = :run),
           (select count(*), total(tokens_in), total(tokens_out) from judge_exchanges where run = :run)""",
        {"run": run},
    ).fetchone()
    return JobCounts(*map(int, row))


def causes_of_failure(project: Project, run: int) -> list[tuple[str, int]]:
    """The commonest reasons for no verdict, with their counts."""
    return project.execute(
        "select reason, count(*) from judge_outcomes where run = ? and value is null"
        " group by 1 order by 2 desc limit 5",
        [run],
    ).fetchall()


def reported_models(project: Project, versions: Iterable[int]) -> list[str]:
    """The models that servers named in their replies to these versions, in order of first sight.

    A reply that was paid for by another version counts for each version that uses it again.
    """
    rows = project.execute(
        """with theirs as (select key from judge_runs where version in (select value from json_each(?)))
           select model from (
               select model, key from judge_exchanges where run in theirs
               union all
               select model, reused.key from judge_outcomes as outcome
               join judge_exchanges as reused on reused.key = exchange
               where outcome.run in theirs and reused.run not in theirs)
           where model is not null group by 1 order by min(key)""",
        [to_json(list(versions))],
    )
    return [model for (model,) in rows]
