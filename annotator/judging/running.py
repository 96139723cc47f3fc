"""Carrying out a plan.

Each reply is stored as it arrives, so a run can end at any moment and go on later. A project's runs take
turns under one file lock, which the system frees if a process dies. Two processes therefore never send the
same request, and the limit on concurrent requests holds for the whole project.
"""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.judging import baseline, planning, versions
from annotator.judging.planning import Plan, Request
from annotator.judging.replies import JudgeLabel
from annotator.judging.server import Server
from annotator.language import _
from annotator.model.records import Label
from annotator.store import Project, jobs, judges, labels, tasks
from annotator.store.jobs import Outcome

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from annotator.judging.client import Client

CONCURRENCY, MOST_CONCURRENCY = 4, 64
_BATCH = 200  # verdicts that cost nothing are written so many at a time; a person's save waits for one batch
_Answered = tuple[Request, int | None, JudgeLabel]


def begin(project: Project, plan: Plan, concurrency: int = CONCURRENCY) -> int:
    """Record a run for `carry_out`, saving its version if that is new. An unfinished twin is taken up."""
    address = plan.server.address if plan.server else ""
    with project.writing():
        wanted = versions.save(project, plan.version).key, plan.scope, address
        for run in jobs.under_way(project):
            if (run.version, run.scope, run.server) == wanted:
                return run.key
        return jobs.add(project, *wanted, concurrency, plan.items)


def carry_out(project: Project, key: int) -> None:
    """Wait for this run's turn, then do what is left of it. Its state says how it ended."""
    with _lock(project):
        run = jobs.one(project, key)
        if run.state != "running":
            return
        try:
            plan = planning.plan(project, judges.load(project)[run.version], run.scope, key)
            if plan.server and plan.server.address != run.server:
                raise Refused(_("OPENAI_BASE_URL has changed since this run began. Start a new run."))
            _Work(project, key, plan).do(run.concurrency)
        except Exception as error:
            jobs.save_state(project, key, "stopped", str(error))
            if not isinstance(error, Refused):
                raise
        else:
            jobs.save_state(project, key, "done")


def start(project: Project, *keys: int) -> threading.Event:
    """Carry out runs in the background. The event is set when they have ended."""

    def in_turn() -> None:
        for key in keys:
            carry_out(project, key)

    return _thread(project, in_turn)


def resume(project: Project) -> None:
    """Take up the runs that were under way when their process ended."""
    if keys := [run.key for run in jobs.under_way(project)]:
        start(project, *keys)


def cancel(project: Project, key: int) -> None:
    """Send nothing more. Replies that are on their way are still kept, since they are paid for."""
    jobs.save_state(project, key, "cancelled")


def is_attended(project: Project) -> bool:
    """Whether any process is at work on a run."""
    with suppress(TimeoutError), _lock(project).acquire(blocking=False):
        return False
    return True


def _lock(project: Project) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(f"{project.path.resolve()}-judging")


def _thread(project: Project, job: Callable[[], object]) -> threading.Event:
    ended = threading.Event()  # `Thread.join` takes a thread for finished once Ctrl+C has interrupted it

    def run() -> None:
        try:
            with closing(project):
                job()
        finally:
            ended.set()

    # The context carries the language. A daemon lets the process end while a server takes its time.
    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return ended


class _Work:
    def __init__(self, project: Project, run: int, plan: Plan) -> None:
        self._project, self._run, self._plan = project, run, plan
        self._halt = threading.Event()
        self._faults: list[Exception] = []

    def do(self, concurrency: int) -> None:
        plan, project = self._plan, self._project
        with project.writing():
            tally = jobs.tally(project, self._run)
            jobs.save_total(project, self._run, tally.verdicts + tally.failures + plan.items)
        for first in range(0, len(plan.paid_for), _BATCH):
            self._record(plan.paid_for[first : first + _BATCH])
        if plan.server is None:
            self._judge_here()
        elif plan.to_ask:
            self._ask(plan.server, concurrency)

    def _cancelled(self) -> bool:
        return jobs.one(self._project, self._run).state != "running"

    def _judge_here(self) -> None:
        for first in range(0, len(self._plan.to_ask), _BATCH):
            if not self._cancelled():
                batch = self._plan.to_ask[first : first + _BATCH]
                self._record([(q, None, baseline.judge(self._plan.version.task, q.material)) for q in batch])

    def _ask(self, server: Server, concurrency: int) -> None:
        from annotator.judging.client import Client

        version, questions = self._plan.version, self._plan.to_ask
        say = partial(jobs.save_state, self._project, self._run, "running")
        task = tasks.load(self._project)[version.task]
        with closing(Client(server, version.rubric, task, self._halt, say)) as client:
            # The first goes alone, to learn what the server accepts and to meet a bad key only once.
            for waiting, threads in ((deque(questions[:1]), 1), (deque(questions[1:]), concurrency)):
                job = partial(self._work_through, waiting, client)
                for ended in [_thread(self._project, job) for _n in range(threads)]:
                    while not ended.wait(0.1):
                        if self._cancelled():
                            self._halt.set()
        if self._faults:
            raise self._faults[0]

    def _work_through(self, waiting: deque[Request], client: "Client") -> None:
        from annotator.judging.client import Halted

        while not self._cancelled():
            try:
                question = waiting.popleft()
            except IndexError:
                return
            fingerprint = self._plan.fingerprint(question)
            keep = partial(jobs.add_exchange, self._project, self._run, fingerprint)
            try:
                self._record([(question, *client.ask(question.material, keep))])
            except Halted:
                return
            except Exception as fault:  # raised again by the thread that waits for this one
                self._faults.append(fault)
                self._halt.set()

    def _record(self, answered: Iterable[_Answered]) -> None:
        version, outcomes, given = self._plan.version, [], []
        for question, exchange, (value, reason, confidence, unsupported) in answered:
            detail = {"asked": question.digest, "exchange": exchange, "unsupported": unsupported}
            stored = json.dumps({name: part for name, part in detail.items() if part})
            for item in question.items:
                outcomes.append(Outcome(item, exchange, value, self._plan.earlier.get(item), reason))
                label = Label(item, version.rater, value, "judge", reason=reason, confidence=confidence)
                given.append(replace(label, guideline=version.rubric.guideline, detail=stored))
        with self._project.writing():
            jobs.add_outcomes(self._project, self._run, outcomes)
            if not self._plan.scope.repeat:
                labels.add(self._project, given)
