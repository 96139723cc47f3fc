"""Gold that was frozen under a name."""

import zlib
from typing import NamedTuple

from annotator.store import Project


class Release(NamedTuple):
    name: str
    hash: str  # SHA-256 of its JSONL
    cases: int
    at: str
    card: str  # Markdown
    key: int = 0


def load(project: Project) -> list[Release]:
    """Newest first."""
    rows = project.execute("select name, hash, cases, at, card, key from releases order by key desc")
    return list(map(Release._make, rows))


def add(project: Project, release: Release, content: bytes) -> None:
    project.execute(
        "insert into releases (name, hash, cases, at, card, content) values (?, ?, ?, ?, ?, ?)",
        [*release[:5], zlib.compress(content, 1)],
    )


def content(project: Project, release: Release) -> bytes:
    return zlib.decompress(project.value("select content from releases where key = ?", [release.key]))
