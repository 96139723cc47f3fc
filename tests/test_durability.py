"""Nothing is lost, with real server processes under load and killed at work.

ANNOTATOR_FULL_SIZE=1 makes it 100 kills and imports of 50,000 chunks. `pytest -s` shows the figures.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPException
from io import BytesIO
from itertools import count
from typing import NamedTuple

import pytest
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from annotator.judging.running import CONCURRENCY
from annotator.team.people import invite
from tests.judging.scripted import rightly
from tests.served import COMMAND, Server, Visitor

pytest_plugins = ["tests.judging.scripted"]

KILLS, CHUNKS, CASES = (100, 50_000, 200) if os.environ.get("ANNOTATOR_FULL_SIZE") else (6, 5_000, 40)
PATIENCE = 180  # seconds, for any one wait
_ids = count()


class Save(NamedTuple):
    id: str  # also sent as the label's note, by which it is found again
    person: int
    case: int
    value: str

    def send(self, visitor):
        item = ["answerable", self.case, None, None, None, None]
        visitor.send(
            {"id": self.id, "item": item, "value": self.value},
            {"id": f"{self.id}+", "item": item, "note": self.id},
        )


class Crowd:
    """People who each save a label, pause, and save the next."""

    def __init__(self, tokens, longest_pause):
        self.tokens, self.longest_pause = tokens, longest_pause
        self.acknowledged = {}  # when each save was sent and answered
        self.cut_off = {}  # by token: the save that met a dead server

    @contextmanager
    def saving(self, served):
        visitors = {token: Visitor(served, token) for token in self.tokens}
        enough = threading.Event()
        with ThreadPoolExecutor(len(visitors)) as threads:
            working = [threads.submit(self._work, *each, enough) for each in visitors.items()]
            try:
                yield
            finally:
                enough.set()
        for each in working:
            each.result()

    def _work(self, token, visitor, enough):
        chance = random.Random(visitor.person)
        with closing(visitor.connection):
            for _ in range(5_000):
                new = f"s{next(_ids)}", visitor.person, chance.randint(1, CASES), chance.choice(["no", "yes"])
                save = self.cut_off.pop(token, Save(*new))  # a page sends again what was not answered
                sent = time.monotonic()
                try:
                    save.send(visitor)
                except (OSError, HTTPException):
                    self.cut_off[token] = save
                    return
                self.acknowledged[save] = sent, time.monotonic()
                if enough.wait(chance.uniform(0, self.longest_pause)):
                    return

    def waits_between(self, start, end):
        return sorted(done - sent for sent, done in self.acknowledged.values() if sent < end and done > start)


@pytest.fixture
def crowd(project, answers):
    def gather(people, longest_pause):
        answers(CASES, labelled=False)
        tokens = [invite(project, f"expert-{n}") for n in range(people)]
        project.close()  # an open connection would spare the next server its recovery
        return Crowd(tokens, longest_pause)

    return gather


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def query(path, sql, *parameters):
    """Read-only, so that it tidies nothing up after a kill."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def chunks_of(path, name):
    return query(path, "select count(*) from chunks where doc_id = ?", name)[0][0]


def verdicts_of(path, judge):
    sql = "select case_key, value from labels join raters on raters.key = rater where name like ? order by 1"
    return query(path, sql, f"{judge}%")


def assert_sound(path, acknowledged):
    assert query(path, "pragma integrity_check") == [("ok",)]
    assert query(path, "pragma foreign_key_check") == []
    rows = query(path, "select reason, rater, case_key, value from labels where origin = 'page' order by key")
    stored = Counter(rows[1::2])  # each save adds the label, and then the same with its note
    assert [save for save in acknowledged if stored[save] != 1] == []
    sizes = query(path, "select count(*) from chunks where listed group by doc_id")
    assert set(sizes) <= {(CHUNKS,)}, "an import is there in part"


def corpus(name):
    rule = (
        "Staff book leave in the portal ten days ahead, and their manager approves it. 年假须提前申请。" * 3
    )
    rows = ({"id": f"{name}-{n}", "doc_id": name, "text": f"Rule {n}. {rule}"} for n in range(CHUNKS))
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def start_import(lead, name):
    """Upload, preview and press Import, as on the Data page. Gives the address of its progress."""
    boundary, body = encode_multipart({"file": FileStorage(BytesIO(corpus(name)), f"{name}.jsonl")})
    lead.request(
        "POST", "/data/uploads", body, **{"Content-Type": f"multipart/form-data; boundary={boundary}"}
    )
    preview = lead.response.headers["Location"]
    lead.get(f"{preview}?kind=corpus")
    lead.post_form(preview, kind="corpus")
    return lead.response.headers["Location"]


def finish_import(lead, progress):
    wait_until(lambda: "<progress" not in lead.get(progress))
    assert "See the cases" in lead.get(progress)


def start_judge(lead, name):
    lead.post_form("/judges/new", name=name, model="m", temperature=0, prompt=name, fields="question")
    lead.post_form(f"{lead.response.headers['Location']}/run")
    assert lead.response.status == 303


def finish_judge(path, name):
    wait_until(lambda: not query(path, "select 1 from judge_jobs where state = 'running'"))
    assert query(path, "select state, message from judge_jobs where state != 'done'") == []
    right = [(n, "supported" if n % 2 else "contradicted") for n in range(1, CASES + 1)]
    assert verdicts_of(path, name) == right


def command(path, *arguments):
    done = subprocess.run([COMMAND, "--db", path, *arguments], capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr


def test_fifty_people_save_during_imports_a_judge_run_and_a_backup(project, crowd, server, tmp_path):
    path, people, spans = project.path, crowd(50, longest_pause=1), {}
    for name in ("alone", "beside"):
        (tmp_path / f"{name}.jsonl").write_bytes(corpus(name))

    @contextmanager
    def during(work):
        start = time.monotonic()
        yield
        spans[work] = start, time.monotonic()

    with Server("--db", path, "serve") as served, people.saving(served):
        lead = Visitor(served, served.lead_token)
        with during("a judge run"):
            start_judge(lead, "first")
            finish_judge(path, "first")
        with during("an import on the page"):
            finish_import(lead, start_import(lead, "uploaded"))
        with during("an import by the command"):
            command(path, "import", "corpus", tmp_path / "alone.jsonl")

        with during("all of them and a backup"), ThreadPoolExecutor() as threads:
            imported = threading.Event()  # the judge is slow until then, so that its run outlasts the rest
            server.script = lambda request: (imported.wait(PATIENCE / CASES / 2), rightly(request))[1]
            start_judge(lead, "second")
            importing = threads.submit(command, path, "import", "corpus", tmp_path / "beside.jsonl")
            progress = start_import(lead, "uploaded-beside")
            before_backup = list(people.acknowledged)
            command(path, "backup", tmp_path / "backup.db")
            finish_import(lead, progress)
            importing.result()
            imported.set()
            finish_judge(path, "second")

    assert len({save.person for save in people.acknowledged}) == 50
    assert people.cut_off == {}
    assert_sound(path, people.acknowledged)
    assert_sound(tmp_path / "backup.db", before_backup)
    assert all(chunks_of(path, name) for name in ("uploaded", "alone", "beside", "uploaded-beside"))
    for work, span in spans.items():
        waits = people.waits_between(*span)
        assert waits, f"nobody saved during {work}"
        figures = f"{len(waits)} saves, median {waits[len(waits) // 2]:.3f} s, slowest {waits[-1]:.2f} s"
        print(f"\nDuring {work} ({span[1] - span[0]:.1f} s): {figures}", end="")


def is_being_written(path):
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            connection.execute("begin immediate")
        except sqlite3.OperationalError:
            return True
    return False


def kill_while_writing(process, path):
    """Freeze the server to look, so that the kill is known to land inside a transaction."""
    for _ in range(2_000):
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if is_being_written(path):
            process.kill()
            process.wait()
            return
        process.send_signal(signal.SIGCONT)
        time.sleep(0.002)
    pytest.fail("the server never wrote")


@pytest.mark.skipif(os.name != "posix", reason="it needs signals")
def test_a_server_that_is_killed_at_work_loses_nothing(project, crowd, server):
    path, people, chance = project.path, crowd(8, longest_pause=0.05), random.Random(1)
    kinds = ["saves", "import", "judge run"]
    landed, too_late, judge, import_seconds = Counter(), Counter(), None, None

    def take_up_the_judge_run():
        """Each item is judged once, and only requests that were on their way are sent again."""
        if judge:
            finish_judge(path, judge)
            assert len(server.requests) <= CASES + CONCURRENCY
            server.requests.clear()

    while landed.total() < KILLS:
        assert too_late.total() <= KILLS + 10, f"kills keep missing the work: {too_late}"
        kind, name = kinds[landed.total() % len(kinds)], f"round-{next(_ids)}-"
        with Server("--db", path, "serve") as served:
            lead = Visitor(served, served.lead_token)
            take_up_the_judge_run()
            if import_seconds is None:
                with people.saving(served):
                    progress, start = start_import(lead, "timed"), time.monotonic()
                    finish_import(lead, progress)
                    import_seconds = time.monotonic() - start
            with people.saving(served):
                if kind == "saves":
                    wanted = len(people.acknowledged) + chance.randint(1, 60)
                    wait_until(lambda wanted=wanted: len(people.acknowledged) >= wanted)
                elif kind == "import":
                    start_import(lead, name)
                    time.sleep(chance.uniform(0.1, 1.3) * import_seconds)  # some just after its commit
                else:
                    start_judge(lead, name)
                    wanted = chance.randint(2, CASES * 3 // 4)
                    wait_until(lambda wanted=wanted: len(server.requests) >= wanted)
                kill_while_writing(served.process, path)

        assert_sound(path, people.acknowledged)
        judge = name if kind == "judge run" else None
        in_the_middle = {
            "saves": people.cut_off,
            "import": chunks_of(path, name) == 0,
            "judge run": 0 < len(verdicts_of(path, name)) < CASES,
        }
        (landed if in_the_middle[kind] else too_late)[kind] += 1

    with Server("--db", path, "serve") as served, people.saving(served):
        take_up_the_judge_run()
    assert people.cut_off == {}
    assert_sound(path, people.acknowledged)
    print(f"\nKills in the middle: {dict(landed)}. Just after: {dict(too_late)}.", end=" ")
    print(f"All {len(people.acknowledged)} acknowledged labels are there, once each.")
