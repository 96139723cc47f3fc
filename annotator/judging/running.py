"""Carrying out a plan as a job.

Each reply is stored as it arrives, so a job can end at any moment and go on later. A project's jobs run one
at a time under a file lock, which the system frees if a process dies. Two processes therefore never send the
same request, and the limit on concurrent requests holds for the whole project.
"""

import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from annotator import background
from annotator.errors import Refused
from annotator.judging import baseline, planning, versions
from annotator.judging.planning import Plan, Request
from annotator.judging.replies import Judgement
from annotator.language import _
from annotator.model.records import Label
from annotator.store import Project, jobs, judges, labels, rechecks, tasks
from annotator.store.jobs import Exchange, Outcome
from annotator.store.json_columns import to_json

if TYPE_CHECKING:
    from filelock import BaseFileLock

CONCURRENCY, MOST_CONCURRENCY = 4, 64
_BATCH = 200  # labels that cost nothing are written so many at a time; a person's save waits for one batch


def begin(project: Project, plan: Plan, concurrency: int = CONCURRENCY) -> int:
    """Record a job for `carry_out`, and its version if that is new. An identical job under way is reused."""
    address = plan.server.address if plan.server else ""
    with project.writing():
        version = versions.save(project, plan.version)
        wanted = version.key, plan.scope, address
        for job in jobs.under_way(project):
            if (job.version, job.scope, job.server) == wanted:
                return job.key
        key = jobs.add(project, *wanted, concurrency, plan.items)
        if plan.scope.repeat:
            rechecks.begin(project, versions.with_panels(project, version), version.task, key)
        return key


def carry_out(project: Project, key: int) -> None:
    """Wait for earlier jobs, then do what is left of this one. Its state says how it ended."""
    lock = _lock(project)
    while not _is_over(project, key):
        with suppress(TimeoutError):
            lock.acquire(timeout=0.2)
        if lock.is_locked:
            try:
                _do(project, key)
            finally:
                lock.release()


def _do(project: Project, key: int) -> None:
    job = jobs.one(project, key)
    if job.state != "running":
        return
    try:
        plan = planning.plan(project, judges.load(project)[job.version], job.scope, key)
        if plan.server and plan.server.address != job.server:
            raise Refused(_("OPENAI_BASE_URL has changed since this job began. Start a new job."))
        _Work(project, key, plan).do(job.concurrency)
    except Exception as error:
        jobs.save_state(project, key, "stopped", str(error))
        if not isinstance(error, Refused):
            raise
    else:
        jobs.save_state(project, key, "done")


def start(project: Project, *keys: int) -> threading.Event:
    """Carry out jobs in the background. The event is set when they have ended."""

    def one_by_one() -> None:
        for key in keys:
            carry_out(project, key)

    return background.start(project, one_by_one)


def resume(project: Project) -> None:
    """Go on with the jobs that were under way when their process ended."""
    if keys := [job.key for job in jobs.under_way(project)]:
        start(project, *keys)


def cancel(project: Project, key: int) -> None:
    """Send nothing more, and give up the replies that are on their way."""
    jobs.save_state(project, key, "cancelled")


def is_attended(project: Project) -> bool:
    """Whether any process is at work on a job."""
    with suppress(TimeoutError), _lock(project).acquire(blocking=False):
        return False
    return True


def _is_over(project: Project, key: int) -> bool:
    return jobs.one(project, key).state != "running"


def _lock(project: Project) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(f"{project.path.resolve()}-judging")


class _Work:
    """One job. It is the client's `Listener`, and stores all that it is told."""

    def __init__(self, project: Project, job: int, plan: Plan) -> None:
        self._project, self._job, self._plan = project, job, plan
        self._last_exchanges: dict[int, int] = {}

    def do(self, concurrency: int) -> None:
        plan, project = self._plan, self._project
        with project.writing():
            done = jobs.counts(project, self._job)
            jobs.save_total(project, self._job, done.labels + done.failures + plan.items)
        for first in range(0, len(plan.paid_for), _BATCH):
            self._record(plan.paid_for[first : first + _BATCH])
        if plan.server is None:
            self._judge_here()
        elif plan.to_ask:
            from annotator.judging.client import Client

            client = Client(plan.server, plan.version.rubric, tasks.load(project)[plan.version.task], self)
            client.ask([request.material for request in plan.to_ask], concurrency)
            if not jobs.counts(project, self._job).labels:
                raise Refused(_("No item got a label."))

    def exchanged(self, number: int, exchange: Exchange) -> None:
        fingerprint = self._plan.fingerprint(self._plan.to_ask[number])
        self._last_exchanges[number] = jobs.add_exchange(self._project, self._job, fingerprint, exchange)

    def judged(self, number: int, judgement: Judgement, model: str | None) -> None:
        self._record([(self._plan.to_ask[number], self._last_exchanges.pop(number), judgement)])

    def waiting(self, message: str) -> None:
        jobs.save_state(self._project, self._job, "running", message)

    def is_cancelled(self) -> bool:
        return _is_over(self._project, self._job)

    def _judge_here(self) -> None:
        for first in range(0, len(self._plan.to_ask), _BATCH):
            if not self.is_cancelled():
                batch = self._plan.to_ask[first : first + _BATCH]
                self._record([(r, None, baseline.judge(self._plan.version.task, r.material)) for r in batch])

    def _record(self, answered: Iterable[tuple[Request, int | None, Judgement]]) -> None:
        version, outcomes, given = self._plan.version, [], []
        for request, exchange, (value, reason, confidence, unsupported) in answered:
            detail = {"asked": request.digest, "exchange": exchange, "unsupported": unsupported}
            stored = to_json({name: part for name, part in detail.items() if part})
            for item in request.items:
                earlier = self._plan.earlier.get(item)
                outcomes.append(Outcome(item, exchange, value, earlier, "" if value and exchange else reason))
                label = Label(item, version.rater, value, "judge", reason=reason, confidence=confidence)
                given.append(replace(label, guideline=version.rubric.guideline, detail=stored))
        with self._project.writing():
            jobs.add_outcomes(self._project, self._job, outcomes)
            labels.add(self._project, given)
