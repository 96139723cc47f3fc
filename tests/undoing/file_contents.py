"""Looking at all that a project file holds."""

from pathlib import Path

from annotator.store import table_schemas


def contents(project):
    """Every table's rows. The search's queue, and whether a case must be looked at again, are no content."""
    assert project.execute("pragma foreign_key_check").fetchall() == []
    found = {}
    for name, table in table_schemas.load(project).items():
        columns = ", ".join(f'"{c}"' for c in table.columns if (name, c) != ("assignments", "done"))
        found[name] = sorted(project.execute(f"select {columns} from {name}"), key=repr)
    return found | {"unindexed": None}


def is_in_file(project, word):
    files = (Path(f"{project.path}{part}") for part in ("", "-wal"))
    return any(word.encode() in file.read_bytes().lower() for file in files if file.exists())
