"""Each time that a judge was asked again, and what that showed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode

from annotator.store import Project
from annotator.store.json_columns import to_json


class ErrorCount(Struct, frozen=True):
    errors: int
    of: int

    @property
    def rate(self) -> float:
        return self.errors / self.of if self.of else 0.0


class JudgeFigures(Struct, frozen=True):
    """How a judge did on one task at one time."""

    verdict: Literal["trusted", "needs_review", "not_enough_data"]
    share: float  # of the items, that it may decide alone
    cases: int
    false_pass: ErrorCount
    false_fail: ErrorCount
    without_label: int


RecheckFailure = Literal["lost_rule", "more_lenient", "stricter", "fewer_labels"]


class RecheckResult(Struct, frozen=True):
    before: JudgeFigures
    after: JudgeFigures
    failures: list[RecheckFailure]
    is_partial: bool = False  # of a panel: some members have not been asked again since it was last confirmed

    @property
    def lost_rule(self) -> bool:
        return self.before.share > 0 and self.after.share == 0


class Recheck(NamedTuple):
    key: int
    rater: int
    task: str
    job: int
    last_label: int  # the key of the newest label before it
    at: str
    is_done: bool
    result: RecheckResult | None

    @property
    def passed(self) -> bool:
        return self.result is not None and not self.result.failures

    @property
    def confirmed(self) -> bool:
        """A judge that lost its rule by what may be chance has passed, but is not confirmed."""
        return (
            self.result is not None and self.passed and not (self.result.lost_rule or self.result.is_partial)
        )


def load(project: Project) -> list[Recheck]:
    """Oldest first."""
    rows = project.execute(
        "select rechecks.key, rater, task, job, last_label, at, state = 'done', coalesce(result, 'null')"
        " from rechecks join judge_jobs on judge_jobs.key = job order by rechecks.key"
    )
    return [Recheck._make((*row, decode(result, type=RecheckResult | None))) for *row, result in rows]


def begin(project: Project, raters: Iterable[int], task: str, job: int) -> None:
    """A recheck that was never scored goes on under the new job, and keeps the labels that it began with."""
    project.execute_many(
        "insert into rechecks (rater, task, job, last_label)"
        " values (?, ?, ?, (select coalesce(max(key), 0) from labels))"
        " on conflict (rater, task) where result is null do update set job = excluded.job",
        ((rater, task, job) for rater in raters),
    )


def save_result(project: Project, recheck: Recheck, result: RecheckResult) -> None:
    with project.writing():
        sql = "update rechecks set result = ? where key = ? and job = ? and result is null"
        project.execute(sql, [to_json(result), recheck.key, recheck.job])
