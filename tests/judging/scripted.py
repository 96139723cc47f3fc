"""A scripted OpenAI-compatible server on loopback, and a small project for it to judge.

PYTEST_DONT_REWRITE, since tests import this before pytest loads its fixtures.
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.stored import judged_dossiers

KEY = "sk-scripted-0123456789"
KEEP_ALIVE = "keep alive"  # a reply that sends blank lines and never ends
PATIENCE = 120  # seconds; only a test that fails waits so long


def completion(content, finish="stop", model="m-2027", tokens_in=100, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": tokens_in, "completion_tokens": 10}
    return 200, {"model": model, "choices": [choice], "usage": usage}


def says(label, tokens_in=100, **options):
    content = {"reason": f"It reads as {label}.", "label": label, "confidence": 0.9}
    return completion(json.dumps(content), tokens_in=tokens_in, **options)


def error(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def number_in(request):
    return int(re.search(r"Question (\d+)", request["messages"][-1]["content"])[1])


def rightly(request):
    return says("supported" if number_in(request) % 2 else "contradicted")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def judged(project):
    return [label for dossier in judged_dossiers(project) for label in dossier.judged]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.path = self.path
        self.server.authorization = self.headers["Authorization"]
        reply = self.server.script(request)
        if reply is None:  # the connection drops
            return
        if reply == KEEP_ALIVE:
            self.send_response(200)
            self.end_headers()
            while not self.server.release.wait(0.02):
                self.wfile.write(b"\n")
            return
        status, body, headers = (*reply, {})[:3]
        text = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "text/html" if text.startswith(b"<") else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(text), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """`server.script(request)` gives each reply as (status, body[, headers]). See `server.requests`.

    A script holds its reply back by waiting for `server.release`, which the test's end sets at the latest.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as scripted:
        scripted.requests, scripted.script, scripted.release = [], rightly, threading.Event()
        scripted.handle_error = lambda *arguments: None  # a client may have gone before its reply
        scripted.address = f"http://127.0.0.1:{scripted.server_port}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setattr("annotator.judging.client.FIRST_WAIT_SECONDS", 0.001)
        threading.Thread(target=scripted.serve_forever, args=[0.01], daemon=True).start()
        yield scripted
        scripted.release.set()
        scripted.shutdown()


@pytest.fixture
def answers(load):
    """Import numbered answers of one claim each. The odd ones are supported, and two people say so."""

    def add(count, first=1, run="rag", labelled=True):
        numbers = range(first, first + count)
        rows = [
            {
                "case_id": f"c{n}",
                "question": f"Question {n}: how many days carry over?",
                "answer": f"Staff carry over {5 if n % 2 else 9} days of leave [1].",
                "retrieved": [{"id": "hr-9", "doc_id": "leave", "text": "Staff carry over 5 days of leave."}],
            }
            for n in numbers
        ]
        load("run", rows, "--name", run)
        gold = [
            {"case_id": f"c{n}", "claim": 1, "label": "supported" if n % 2 else "contradicted"}
            for n in numbers
        ]
        for person in ("a", "b") if labelled else ():
            load("labels", gold, "--as", "human", "--rater", person, "--task", "support", "--run", run)

    return add


@pytest.fixture
def judge(annotator, server):
    def run(*options, name="j", task="support", fails=False):
        return annotator("judge", name, "--task", task, "--model", "m", *options, fails=fails)

    return run
