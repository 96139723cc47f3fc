"""What an export is, and how it reaches a folder or a browser."""

import io
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from annotator.errors import Refused
from annotator.language import _

FOLDER = Path("exports")


@dataclass
class Export:
    name: str  # of the file, or of the folder that holds several
    content: bytes | dict[str, bytes]
    count: int
    notes: list[str]
    cases: frozenset[str] = frozenset()  # the ids of those whose gold it shows
    beside: dict[str, bytes] = field(default_factory=dict)  # a schema or a data card

    def save(self, path: Path | None = None) -> Path:
        """Write to `path`, or into it if it is a folder; by default, into exports/."""
        if isinstance(self.content, dict):
            path = path or FOLDER / self.name
            files = {path / name: content for name, content in self.content.items()}
        else:
            path = (path or FOLDER) / self.name if path is None or path.is_dir() else path
            files = {path.with_name(name): content for name, content in self.beside.items()}
            files[path] = self.content
        for file in files:
            _check_no_project(file)
        for file, content in files.items():
            _replace(file, content)
        return path

    def as_download(self) -> tuple[str, bytes]:
        """A browser shows no notes, so an empty file would leave the lead guessing."""
        if not self.count:
            raise Refused(" ".join([_("There is nothing to export yet."), *self.notes]))
        return self.as_one_file()

    def as_one_file(self) -> tuple[str, bytes]:
        if isinstance(self.content, bytes):
            return self.name, self.content
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in self.content.items():
                archive.writestr(zipfile.ZipInfo(f"{self.name}/{name}"), content, zipfile.ZIP_DEFLATED, 1)
        return f"{self.name}.zip", packed.getvalue()


def _check_no_project(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(13) == b"SQLite format":
                raise Refused(_("%(path)s is a database. Choose another name for the export.", path=path))
    elif path.exists():
        raise Refused(_("%(path)s is not a file. For standard output, give `-o -`.", path=path))


def _replace(path: Path, content: bytes) -> None:
    """An earlier export stays whole until the new one is."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch()
        if path.exists():
            shutil.copymode(path, partial)  # a private file stays private
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
