"""What differs on Windows and in terminals, brought about on whatever system runs the tests."""

import mimetypes
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from annotator.web import create_app
from tests.served import COMMAND, Server, Visitor


def run(project, *arguments, **environment):
    command = [COMMAND, "--db", project.path, *arguments]
    return subprocess.run(command, capture_output=True, env=os.environ | environment, timeout=120)


def test_a_pipe_with_a_narrow_code_page_gets_utf8(load, project):
    load("cases", [{"id": "q1", "question": "几天？", "relevant_chunk_ids": ["c1"]}])
    load("run", [{"case_id": "q1", "retrieved_chunk_ids": ["c1"]}], "--name", "v1")
    Path("limits.toml").write_text('[[limit]]\nmetric = "hit@5"\nmin = 0.5')
    done = run(project, "check", "limits.toml", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert "≥" in done.stdout.decode()


def test_escape_codes_in_an_id_do_not_reach_the_terminal(load):
    hostile = "q\x1b]0;title\x07\x9b2J"
    load("cases", [{"id": hostile, "question": "A?"}])
    refused = load("cases", [{"id": hostile, "question": "B?"}], fails=True).stderr
    noted = load("cases", [{"question": "C?", hostile: "x"}]).stderr
    for told in (refused, noted):
        assert "0;title" in told
        assert not re.search("[\x1b\x07\x9b]", told)


def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(project, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    app = create_app(project)
    for name, expected in (("labelling.js", "text/javascript"), ("app.css", "text/css")):
        with app.test_client().get(f"{app.static_url_path}/{name}") as response:
            assert (response.status_code, response.mimetype) == (200, expected)


def test_a_port_in_use_is_refused(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run(project, "serve", "--port", str(taken.getsockname()[1]))
    assert done.returncode == 1
    assert b"Try another --port" in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl+C to one process")
def test_the_demo_leaves_no_file_behind(tmp_path):
    with Server("demo", "--no-browser", env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        Visitor(server, server.lead_token)
        assert list(tmp_path.glob("*/demo.db"))
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("ending", ["-journal", "-wal", "-shm"])
def test_a_backup_cannot_take_a_name_that_sqlite_would_delete(annotator, project, ending):
    assert "Choose another name" in annotator("backup", f"{project.path}{ending}", fails=True).stderr


def test_the_makefile_finds_a_windows_environment():
    command = ["make", "--dry-run", "--always-make", "demo", "OS=Windows_NT"]
    planned = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout
    assert ".venv/Scripts/annotator demo" in planned
