"""A judge's jobs, every request and reply in them, and what came of each item."""

import zlib
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode
from msgspec.structs import asdict

from annotator.model.records import Item
from annotator.model.tasks import NOT_FACTUAL
from annotator.store import Project
from annotator.store.json_columns import to_json

JobState = Literal["running", "done", "cancelled", "stopped"]


class JobScope(Struct, frozen=True):
    answers_of: int | None = None  # a run or a log
    gold_only: bool = False
    repeat: bool = False  # ask again about the gold, and about the items in scope that have a label


class Job(NamedTuple):
    key: int
    version: int
    scope: JobScope
    server: str
    concurrency: int
    total: int
    state: JobState
    message: str  # why it stopped, or what it is waiting for
    at: str


class Exchange(NamedTuple):
    """A request and its reply. `prompts.as_sent` joins the request and its material again."""

    status: int | None  # None where no reply came
    request: str  # JSON, without the message that holds the material
    material: Sequence[tuple[str, str]]  # empty where 0.1.0 stored the whole request
    reply: str
    model: str | None = None
    tokens_in: int = 0
    tokens_out: int = 0


class Outcome(NamedTuple):
    item: Item
    exchange: int | None
    value: str | None
    earlier: str | None  # in a repeat, the label that this one replaced
    reason: str  # empty where the exchange's reply holds it


class JobCounts(NamedTuple):
    labels: int
    failures: int
    not_factual: int  # among the labels: these give no grade, and asking again would not change them
    requests: int
    tokens_in: int
    tokens_out: int


# A reply is too short to compress well alone, so zlib starts from these words. They must never change.
_USUAL_REPLY = (
    b'"prompt_tokens_details": {"cached_tokens": 0, "audio_tokens": 0}, "completion_tokens_details": {'
    b'"reasoning_tokens": 0, "accepted_prediction_tokens": 0, "rejected_prediction_tokens": 0}, '
    b'"service_tier": "default", "system_fingerprint": "fp_", "refusal": null, "logprobs": null, '
    b'{"id": "chatcmpl-", "object": "chat.completion", "created": , "model": "", "choices": [{"index": 0, '
    rb'"message": {"role": "assistant", "content": "{\"reason\": \"The claim, the context and the passage.'
    rb'\", \"label\": \"supported\", \"confidence\": 0.9}"}, "finish_reason": "stop"}], '
    b'"usage": {"prompt_tokens": , "completion_tokens": , "total_tokens": '
)
_OUTCOME = ", ".join(Outcome._fields)


def load(project: Project) -> dict[int, Job]:
    return {row[0]: _job(row) for row in project.execute("select * from judge_jobs order by key")}


def under_way(project: Project) -> list[Job]:
    return list(map(_job, project.execute("select * from judge_jobs where state = 'running' order by key")))


def one(project: Project, key: int) -> Job:
    return _job(project.execute("select * from judge_jobs where key = ?", [key]).fetchone())


def _job(row: tuple[Any, ...]) -> Job:
    return Job._make((*row[:2], decode(row[2], type=JobScope), *row[3:]))


def add(project: Project, version: int, scope: JobScope, server: str, concurrency: int, total: int) -> int:
    sql = "insert into judge_jobs (version, scope, server, concurrency, total) values (?, ?, ?, ?, ?)"
    return project.execute(sql, [version, to_json(scope), server, concurrency, total]).lastrowid or 0


def save_total(project: Project, job: int, total: int) -> None:
    project.execute("update judge_jobs set total = ? where key = ?", [total, job])


def save_state(project: Project, job: int, state: JobState, message: str = "") -> None:
    """A job that has ended stays as it ended."""
    with project.writing():
        sql = "update judge_jobs set state = ?, message = ? where key = ? and state = 'running'"
        project.execute(sql, [state, message, job])


def add_exchange(project: Project, job: int, fingerprint: str, exchange: Exchange) -> int:
    status, request, material, reply, *usage = exchange
    with project.writing():
        texts = [_text_key(project, field, text) for field, text in [("request", request), *material]]
        cursor = project.execute(
            "insert into judge_exchanges"
            " (job, fingerprint, status, request, texts, reply, model, tokens_in, tokens_out)"
            " values (?, ?, ?, '', ?, ?, ?, ?, ?)",
            [job, fingerprint, status, to_json(texts), _packed(reply), *usage],
        )
        return cursor.lastrowid or 0


def _text_key(project: Project, field: str, text: str) -> int:
    hash = sha256(f"{field}\0{text}".encode()).digest()[:16]
    known: int | None = project.value("select key from judge_texts where hash = ?", [hash])
    sql = "insert into judge_texts (hash, field, text) values (?, ?, ?)"
    return known or project.execute(sql, [hash, field, text]).lastrowid or 0


def exchange(project: Project, key: int) -> Exchange | None:
    sql = "select status, request, texts, reply, model, tokens_in, tokens_out from judge_exchanges"
    row = project.execute(f"{sql} where key = ?", [key]).fetchone()
    if row is None:
        return None
    status, request, texts, reply, *usage = row
    material = project.execute(
        "select field, text from json_each(?) as listed"
        " join judge_texts on judge_texts.key = listed.value order by listed.key",
        [texts],
    ).fetchall()
    return Exchange(status, material.pop(0)[1] if texts else request, material, _unpacked(reply), *usage)


def _packed(reply: str) -> bytes:
    packer = zlib.compressobj(zdict=_USUAL_REPLY)
    return packer.compress(reply.encode()) + packer.flush()


def _unpacked(reply: str | bytes) -> str:
    return (
        reply if isinstance(reply, str) else zlib.decompressobj(zdict=_USUAL_REPLY).decompress(reply).decode()
    )


def paid_replies(project: Project, fingerprints: Iterable[str], since: int) -> list[tuple[str, int, str]]:
    """The fingerprint, key and text of each reply to these requests from job `since` on, newest first."""
    rows = project.execute(
        "select fingerprint, key, reply from judge_exchanges indexed by judge_exchanges_by_fingerprint"
        " where fingerprint in (select value from json_each(?)) and status = 200 and job >= ?"
        " order by key desc",
        [to_json(list(fingerprints)), since],
    )
    return [(fingerprint, key, _unpacked(reply)) for fingerprint, key, reply in rows]


def last_accepted_request(project: Project, job: int) -> dict[str, Any] | None:
    key = project.value("select max(exchange) from judge_outcomes where job = ? and value is not null", [job])
    found = exchange(project, key)
    return decode(found.request) if found else None


def add_outcomes(project: Project, job: int, outcomes: Iterable[Outcome]) -> None:
    project.execute_many(
        f"insert into judge_outcomes (job, {_OUTCOME}) values (?, ?, ?, ?, ?, ?)",
        ((job, _item_json(outcome.item), *outcome[1:]) for outcome in outcomes),
    )


def _item_json(item: Item) -> str:
    return to_json({name: part for name, part in asdict(item).items() if part is not None})


def outcomes(project: Project, job: int) -> list[Outcome]:
    rows = project.execute(f"select {_OUTCOME} from judge_outcomes where job = ? order by key", [job])
    return [Outcome(Item(**decode(item)), *rest) for item, *rest in rows]


def items_answered_by(project: Project, exchange: int) -> list[tuple[int, Item]]:
    """Each item that rests on this exchange, with the version that judged it."""
    rows = project.execute(
        "select version, item from judge_outcomes join judge_jobs on judge_jobs.key = job where exchange = ?",
        [exchange],
    )
    return [(version, Item(**decode(item))) for version, item in rows]


def counts(project: Project, job: int) -> JobCounts:
    row = project.execute(
        """select * from
           (select count(value), count(*) - count(value), total(value = :not_factual)
            from judge_outcomes where job = :job),
           (select count(*), total(tokens_in), total(tokens_out) from judge_exchanges where job = :job)""",
        {"job": job, "not_factual": NOT_FACTUAL},
    ).fetchone()
    return JobCounts(*map(int, row))


def causes_of_failure(project: Project, job: int) -> list[tuple[str, int]]:
    """The commonest reasons why an item got no label, with their counts."""
    return project.execute(
        "select reason, count(*) from judge_outcomes where job = ? and value is null"
        " group by 1 order by 2 desc limit 5",
        [job],
    ).fetchall()


def reported_models(project: Project, jobs: Iterable[int]) -> list[str]:
    """The models that servers named in the replies that these jobs used, in order of first sight."""
    rows = project.execute(
        """with theirs as (select value from json_each(?))
           select model from (
               select model, key from judge_exchanges where job in theirs
               union all
               select model, reused.key from judge_outcomes as outcome
               join judge_exchanges as reused on reused.key = exchange
               where outcome.job in theirs and reused.job not in theirs)
           where model is not null group by 1 order by min(key)""",
        [to_json(list(jobs))],
    )
    return [model for (model,) in rows]


def erase(project: Project, *, cases: Iterable[int] = (), answers: Iterable[int] = ()) -> None:
    """Delete what judges were sent and replied about these cases and answers, unless other items use it."""
    theirs = """json_extract(item, '$.case') in (select value from json_each(?))
        or json_extract(item, '$.answer') in (select value from json_each(?))"""
    keys = [to_json(list(cases)), to_json(list(answers))]
    asked = "select fingerprint from judge_outcomes join judge_exchanges on judge_exchanges.key = exchange"
    fingerprints = [fingerprint for (fingerprint,) in project.execute(f"{asked} where {theirs}", keys)]
    project.execute(f"delete from judge_outcomes where {theirs}", keys)
    # A request that ended its job has no outcome, so nothing says whose text it holds: those go too.
    project.execute(
        f"delete from judge_exchanges where fingerprint not in ({asked}) and (fingerprint in"
        " (select value from json_each(?)) or job in (select key from judge_jobs where state != 'running'))",
        [to_json(fingerprints)],
    )
    project.execute(
        "delete from judge_texts where key not in (select value from judge_exchanges, json_each(texts))"
    )
