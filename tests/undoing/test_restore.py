import lzma
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from annotator import api
from annotator.cli import main
from tests.served import Server
from tests.store.test_releases import RELEASES


def add_case(path, id):
    with api.open(path, create=True) as project:
        project.add_cases([{"id": id, "question": f"What of {id}?"}])


def cases_in(path):
    with api.open(path) as project:
        return project.status()["cases"]


@pytest.fixture
def path(tmp_path):
    """A project with two cases, and `backup` beside it with one."""
    path = tmp_path / "project.db"
    add_case(path, "a")
    shutil.copy(path, tmp_path / "backup")
    add_case(path, "b")
    return path


def restore(path, name="backup"):
    return CliRunner().invoke(
        main, ["--db", path, "restore", str(path.with_name(name))], catch_exceptions=False
    )


def test_a_crashed_project_is_restored_once_its_server_is_gone(path):
    with Server("serve", "--db", path):
        add_case(path, "c")
        assert "is open in a server" in restore(path).stderr
    assert Path(f"{path}-wal").stat().st_size
    assert restore(path).exit_code == 0
    assert not Path(f"{path}-wal").exists()
    (kept,) = path.parent.glob("*.backup")
    assert (cases_in(path), cases_in(kept)) == (1, 3)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"rubbish" * 999)])
def test_a_lost_or_damaged_project_is_restored(path, harm):
    harm(path)
    Path(f"{path}-wal").write_bytes(b"stale" * 999)
    assert restore(path).exit_code == 0
    assert cases_in(path) == 1


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (lambda whole: whole[: len(whole) // 2], "is damaged"),
        (lambda whole: whole[:-40_000] + b"\xff" * 40_000, "is damaged"),
        (lambda whole: b"", "not an annotator project"),
        (lambda whole: b"id,question\n" * 99, "not an annotator project"),
    ],
)
def test_a_bad_backup_changes_nothing(path, made, cause):
    path.with_name("bad").write_bytes(made(path.with_name("backup").read_bytes()))
    assert cause in restore(path, "bad").stderr
    assert "the project itself" in restore(path, path.name).stderr
    assert cases_in(path) == 2
    assert {each.name for each in path.parent.iterdir()} == {"project.db", "backup", "bad"}


def test_a_backup_of_the_first_release_opens_but_its_imports_cannot_be_undone(path):
    path.with_name("old").write_bytes(lzma.decompress((RELEASES / "0.1.0.db.xz").read_bytes()))
    assert restore(path, "old").exit_code == 0
    for command in ("imports", "undo"):
        assert "0.1.0 left no record" in CliRunner().invoke(main, ["--db", path, command]).stderr
