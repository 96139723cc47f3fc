"""Files that wait between their upload and their import, and an import that runs behind the page.

An import is all or nothing, so one that a restart cuts short leaves nothing to resume.
"""

import logging
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from threading import Event
from typing import IO, Literal

from annotator import background, formats, importing
from annotator.errors import Refused
from annotator.formats.parsed import Kind, Records
from annotator.formats.read import documents
from annotator.formats.read.outline import guess_kind
from annotator.language import _
from annotator.store import Project

KEPT = 10  # uploads; the oldest is dropped for a new one
_ORDER = ("corpus", "cases", "run", "labels")
Stage = Literal["waiting", "reading", "saving", "done", "refused"]


class Upload:
    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        self._folder = TemporaryDirectory(prefix="annotator-")
        root = Path(self._folder.name, "files")
        root.mkdir()
        paths = [_save(root, name, content) for name, content in files]
        if not paths:
            raise Refused(_("Choose a file first."))
        self.token = secrets.token_hex(8)
        # Tables that were dropped together are imported one after another, those that others refer to first.
        parts = (
            [(root, guess_kind(root))] if _is_one_whole(root, paths) else [(p, guess_kind(p)) for p in paths]
        )
        self._parts = sorted(parts, key=lambda part: _ORDER.index(part[1]))
        self._count = len(paths)
        self._begin()

    def _begin(self) -> None:
        self.path, self.kind = self._parts.pop(0)
        self.name = _("%(num)d files", num=self._count) if self.path.is_dir() else self.path.name
        self.stage: Stage = "waiting"
        self.done = self.total = 0
        self.summary, self.refusal = importing.Summary(), ""
        self._read: tuple[object, Records] | None = None
        self._ended: Event | None = None

    @property
    def next_name(self) -> str | None:
        return self._parts[0][0].name if self._parts else None

    def go_to_next(self) -> None:
        if self._parts and not self.running:
            self._begin()

    @property
    def running(self) -> bool:
        return self._ended is not None and not self._ended.is_set()

    def read(self, kind: Kind, options: formats.ReadOptions) -> Records:
        """The import uses what the preview has read."""
        kept, asked = self._read, (kind, replace(options, progress=None))
        if kept is None or kept[0] != asked:
            kept = self._read = asked, formats.read_file(self.path, kind, options)
        return kept[1]

    def start(
        self, project: Project, kind: Kind, how: formats.ReadOptions, options: importing.ImportOptions
    ) -> None:
        if not self.running and self.stage != "done":
            self._report("reading", 0, 0)
            self._ended = background.start(project, partial(self._import, project, kind, how, options))

    def wait(self, seconds: float) -> None:
        if self._ended:
            self._ended.wait(seconds)

    def discard(self) -> None:
        self._read = None
        self._folder.cleanup()

    def _report(self, stage: Stage, done: int, total: int) -> None:
        self.stage, self.done, self.total = stage, done, total

    def _import(
        self, project: Project, kind: Kind, how: formats.ReadOptions, options: importing.ImportOptions
    ) -> None:
        try:
            records = self.read(kind, replace(how, progress=partial(self._report, "reading")))
            self._report("saving", 0, 0)
            self.summary = importing.add(
                project, records, replace(options, progress=partial(self._report, "saving"))
            )
        except Refused as error:
            self.refusal, self.stage = str(error), "refused"
        except Exception:  # or the page would wait for ever
            logging.getLogger(__name__).exception("The import failed")
            self.refusal, self.stage = _("Something went wrong on the server."), "refused"
        else:
            self.stage = "done"
            if not self._parts:
                self.discard()
        finally:
            self._read = None


def _is_one_whole(root: Path, paths: list[Path]) -> bool:
    """Whether several files are a folder of documents or a BEIR data set, and not separate tables."""
    if (root / "queries.jsonl").is_file():
        return len(paths) > 1
    tables = [path for path in paths if path.suffix.lower() not in documents.SUFFIXES]
    return (
        len(paths) > 1
        and (len(tables) * 2 <= len(paths) or any(path.parent != root for path in paths))
        and len(tables) < len(paths)
    )


def _save(root: Path, name: str, content: IO[bytes]) -> Path:
    """A dropped folder's files come with their paths, which become their doc ids."""
    parts = [part for part in PureWindowsPath(name).parts if part.strip("./\\ ") and ":" not in part]
    path = root.joinpath(*parts or ["file"])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise Refused(_("%(file)s could not be stored (%(cause)s).", file=name, cause=cause)) from None
    return path


class Uploads:
    def __init__(self) -> None:
        self._by_token: dict[str, Upload] = {}

    def add(self, upload: Upload) -> None:
        self._by_token[upload.token] = upload
        for old in list(self._by_token.values())[:-KEPT]:
            if not old.running:
                self._by_token.pop(old.token, None)
                old.discard()

    def get(self, token: str) -> Upload:
        if token not in self._by_token:
            raise Refused(
                _("This upload is no longer on the server. Choose the file again on the Data page.")
            )
        return self._by_token[token]
