import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from sqlite_utils import Migrations

from annotator.errors import Refused
from annotator.store import Project, cases, migrations
from annotator.store import project as project_module
from tests.experts import trace


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_a_new_project_is_private_logged_ahead_and_checks_its_keys(project):
    assert project.path.stat().st_mode & 0o077 == 0
    assert [project.value(f"pragma {name}") for name in ("journal_mode", "foreign_keys")] == ["wal", 1]


@pytest.mark.parametrize("change", ["update labels set value = 'x'", "delete from labels"])
def test_labels_cannot_be_changed_or_deleted(project, load, change):
    load("cases", [{"question": "Leave?", "should_refuse": True}])
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        run_sql(project.path, change)


@pytest.mark.parametrize(
    "make",
    [lambda path: path.write_text("id,question\n" * 50), lambda path: run_sql(path, "create table t (x)")],
)
def test_a_file_that_is_not_a_project_is_left_alone(tmp_path, make):
    make(path := tmp_path / "other.db")
    before = path.read_bytes()
    with pytest.raises(Refused, match="is not an annotator project"):
        Project(path, create=True)
    assert path.read_bytes() == before


def test_a_project_from_a_newer_version_is_refused(project, annotator):
    run_sql(project.path, "insert into _sqlite_migrations values (9, 'annotator', 'from_the_future', '')")
    assert "newer annotator" in annotator("invite", "a", fails=True).stderr


def test_only_importing_and_serving_create_a_project(annotator, tmp_path):
    assert "There is no project" in annotator("calibrate", "--db", tmp_path / "typo.db", fails=True).stderr
    assert not (tmp_path / "typo.db").exists()


def test_a_refused_command_leaves_no_new_file(annotator, tmp_path):
    annotator("invite", " ", "--db", tmp_path / "new.db", fails=True)
    assert list(tmp_path.glob("new.db*")) == []


def test_a_backup_makes_its_folder(annotator, tmp_path):
    annotator("backup", "backups/today.db")
    assert cases.count(Project(tmp_path / "backups/today.db")) == 0


def test_a_backup_is_made_before_a_migration(project, load, monkeypatch):
    load("cases", [{"question": "Leave?"}])
    later = Migrations("annotator")
    later()(migrations.create)
    later()(migrations.format_2)
    later(name="later")(lambda db: db.execute("delete from cases"))
    monkeypatch.setattr(project_module, "migrations", later)
    assert cases.count(Project(project.path)) == 0
    (backup,) = project.path.parent.glob("*.backup")
    monkeypatch.undo()
    assert cases.count(Project(backup)) == 1


def test_a_backup_replaces_no_file(project, annotator):
    assert "exists already" in annotator("backup", project.path, fails=True).stderr


def test_a_full_disk_gets_a_plain_message_and_the_save_can_be_sent_again(project, load, expert):
    load("run", [trace()], "--name", "v1")
    a = expert("a")
    change = {"id": "1", "item": a.items("answerable")[0], "note": "long " * 9000}
    project.execute("pragma max_page_count = 1")  # SQLite's own stand-in for a full disk
    response = a.post("/label/changes", changes=[change])
    assert (response.status_code, "is full" in response.text) == (503, True)

    project.execute("pragma max_page_count = 100000")
    a.send(change)
    assert (project.value("select count(*) from labels"), project.value("pragma integrity_check")) == (
        1,
        "ok",
    )


def test_a_read_only_file_gets_a_plain_message(project):
    project.close()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copy(project.path, folder))
        path.chmod(0o444)
        path.parent.chmod(0o777)
        # Root may write to anything, so it steps down once the program is loaded.
        step_down = "os.setuid(65534); " if os.geteuid() == 0 else ""
        program = f"import os, encodings.idna, annotator.cli.project; {step_down}annotator.cli.main()"
        done = subprocess.run(
            [sys.executable, "-c", program, "--db", path, "invite", "a"], capture_output=True, text=True
        )
        assert (done.returncode, "is read-only" in done.stderr) == (1, True), done.stderr
        assert path.read_bytes() == project.path.read_bytes()


def test_a_commit_waits_for_the_disk(project):
    """Killing a process cannot show this, since the system's cache outlives it. A power cut would."""
    assert (project.value("pragma synchronous"), project.value("pragma journal_mode")) == (2, "wal")
