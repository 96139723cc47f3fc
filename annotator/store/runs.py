"""Runs, their answers and the answers' claims."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.json import Decoder, decode
from msgspec.structs import astuple

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Answer, Claim, Hit, Run, Source
from annotator.store import Project, assignments
from annotator.store.json_columns import to_json
from annotator.store.project import now
from annotator.text.markers import Marker

ANSWER_COLUMNS = "key, run, text, stages, trace"
CLAIM_COLUMNS = "claims.key, claims.text, start, end, citations, position, invented"


class _Stages(Struct):
    retrieved: list[Hit]
    reranked: list[Hit] | None
    context: list[Source]
    citations: list[Source]
    markers: list[Marker] | None = None


_STAGES = Decoder(_Stages)


def load(project: Project) -> dict[int, Run]:
    return {
        row[0]: Run(*row)
        for row in project.execute("select key, name, corpus, is_log, retired, at from runs")
    }


def named(project: Project, name: str) -> Run | None:
    return next((run for run in load(project).values() if run.name == name), None)


def required(project: Project, name: str) -> Run:
    run = named(project, name)
    if run is None:
        known = ", ".join(each.name for each in load(project).values()) or "–"
        raise Refused(_("There is no run “%(name)s”. The runs are: %(known)s.", name=name, known=known))
    return run


def add(project: Project, name: str, corpus: int, *, is_log: bool = False) -> Run:
    at, sql = now(), "insert into runs (name, corpus, is_log, at) values (?, ?, ?, ?)"
    return Run(project.execute(sql, [name, corpus, is_log, at]).lastrowid or 0, name, corpus, is_log, at=at)


def retired(project: Project) -> list[int]:
    return [key for key, run in load(project).items() if run.retired]


def sizes(project: Project) -> dict[int, int]:
    """How many cases each run answered, and how many traces each log has."""
    sql = """select key, coalesce((select size from logs where run = key),
        (select count(*) from answers where run = runs.key)) from runs"""
    return dict(project.execute(sql))


def answered_cases(project: Project, run: int) -> list[int]:
    """The cases in use that the run answered or retrieved for."""
    sql = "select case_key from answers join cases on cases.key = case_key where run = ? and retired = 0"
    return [case for (case,) in project.execute(f"{sql} order by 1", [run])]


def of_answers(project: Project, answers: Iterable[int]) -> list[int]:
    sql = "select distinct run from answers where key in (select value from json_each(?))"
    return [run for (run,) in project.execute(sql, [to_json(list(answers))])]


def answer_from_row(row: tuple[Any, ...], runs: dict[int, Run]) -> Answer:
    key, run, text, stages, trace = row
    retrieved, reranked, context, citations, markers = astuple(_STAGES.decode(stages))
    return Answer(
        key, runs[run], text, retrieved, reranked, context, citations, [], decode(trace), markers=markers
    )


def claim_from_row(row: tuple[Any, ...]) -> Claim:
    key, text, start, end, citations, position, invented = row
    return Claim(key, text, start, end, decode(citations), position, tuple(decode(invented)))


def next_answer_key(project: Project) -> int:
    return int(project.value("select coalesce(max(key), 0) + 1 from answers"))


def add_answers(project: Project, answers: list[tuple[int, Answer]]) -> None:
    """Store answers, each with its case. Their claims get keys here."""
    project.execute_many(
        f"insert into answers (case_key, {ANSWER_COLUMNS}) values (?, ?, ?, ?, ?, ?)",
        (
            (
                case,
                a.key,
                a.run.key,
                a.text,
                to_json(_Stages(a.retrieved, a.reranked, a.context, a.citations, a.markers)),
                to_json(a.trace),
            )
            for case, a in answers
        ),
    )
    _add_claims(project, ((a.key, rank, claim) for _, a in answers for rank, claim in enumerate(a.claims)))


def _add_claims(project: Project, claims: Iterable[tuple[int, int, Claim]]) -> None:
    project.execute_many(
        "insert into claims (answer, rank, text, start, end, citations, position, invented)"
        " values (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (answer, rank, c.text, c.start, c.end, to_json(c.citations), c.position, to_json(c.invented))
            for answer, rank, c in claims
        ),
    )


def replace_claims(project: Project, case: int, answer: int, claims: list[Claim]) -> None:
    """Make these the answer's claims. Those with key 0 are new; those left out stay as history."""
    project.execute("update claims set rank = null where answer = ?", [answer])
    kept = ((rank, claim.key) for rank, claim in enumerate(claims) if claim.key)
    project.execute_many("update claims set rank = ? where key = ?", kept)
    _add_claims(project, ((answer, rank, claim) for rank, claim in enumerate(claims) if not claim.key))
    assignments.reopen(project, [case])
