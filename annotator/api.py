"""annotator from Python, for notebooks and CI. Each method calls the same workflow as its command."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from annotator import exporting, formats, importing
from annotator.errors import Refused
from annotator.exporting import gold_lines, releases
from annotator.formats.gold import GoldLine
from annotator.formats.parsed import Kind
from annotator.formats.read import cells
from annotator.importing import ImportOptions, Summary, thresholds
from annotator.store import Project

if TYPE_CHECKING:
    from annotator.portable.applying import PortableJudge

__all__ = ["Annotator", "Refused", "Rows", "Summary", "load_judge", "open"]

StrPath = str | os.PathLike[str]
Rows = Iterable[Mapping[str, Any]] | StrPath  # dicts with the fields of a file, or the file itself
Columns = Mapping[str, str] | None


def open(path: StrPath | None = None, *, create: bool = False) -> "Annotator":
    """The project at `path`, else at $ANNOTATOR_DB, else annotator.db."""
    return Annotator(Project(Path(path or os.environ.get("ANNOTATOR_DB") or "annotator.db"), create=create))


def load_judge(path: StrPath) -> "PortableJudge":
    """The judge in a file that `annotator export judge` wrote. It needs no project."""
    from annotator.portable.applying import PortableJudge

    return PortableJudge(path)


class Annotator:
    """An open project. Bad input raises `Refused` and changes nothing."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._project.close()

    def add_cases(self, rows: Rows, *, columns: Columns = None) -> Summary:
        return self._add(rows, "cases", formats.ReadOptions(columns=columns or {}), ImportOptions())

    def add_corpus(self, rows: Rows, *, version: str | None = None, columns: Columns = None) -> Summary:
        how = formats.ReadOptions(columns=columns or {})
        return self._add(rows, "corpus", how, ImportOptions(version=version))

    def add_run(
        self,
        rows: Rows,
        *,
        name: str,
        case: str | None = None,
        corpus: str | None = None,
        columns: Columns = None,
    ) -> Summary:
        how = formats.ReadOptions(columns=columns or {}, case=case)
        return self._add(rows, "run", how, ImportOptions(run=name, corpus=corpus))

    def add_labels(
        self,
        rows: Rows,
        *,
        role: Literal["human", "judge"] | None = None,
        rater: str | None = None,
        task: str | None = None,
        run: str | None = None,
        threshold: float | None = None,
        lower_is_better: bool = False,
        scale: Literal["trec", "binary"] | None = None,
        corpus: str | None = None,
        columns: Columns = None,
    ) -> Summary:
        role = role and cells.one_of("human", "judge")(role.casefold())
        scale = scale and cells.one_of("trec", "binary")(scale.casefold())
        how = formats.ReadOptions(columns=columns or {}, task=task, scale=scale)
        return self._add(
            rows,
            "labels",
            how,
            ImportOptions(run, None, corpus, role, rater, task, threshold, lower_is_better),
        )

    def set_threshold(
        self, judge: str, value: float, *, lower_is_better: bool | None = None, task: str | None = None
    ) -> None:
        """Say where a judge's imported scores pass. The direction is needed unless their file gave it."""
        thresholds.settle(self._project, judge, value, lower_is_better, task)

    def gold(self, release: str | None = None) -> list[GoldLine]:
        """The lines of gold JSONL: today's, or a release's."""
        content = exporting.gold(self._project, release=release).as_one_file()[1]
        return [json.loads(line) for line in content.splitlines()]

    def left_out(self) -> dict[str, list[str]]:
        """What today's gold leaves out, under `no_gold`, `disputed`, `waiting` and `answers`."""
        return dict(gold_lines.collect(self._project).left_out)

    def export(
        self,
        path: StrPath | None = None,
        *,
        format: str = "jsonl",
        run: str | None = None,
        release: str | None = None,
    ) -> Path:
        return exporting.gold(self._project, format, run=run, release=release).save(
            Path(path) if path else None
        )

    def freeze(self, name: str) -> str:
        """Freeze today's gold as a release, and return its SHA-256."""
        return releases.freeze(self._project, name)[0].hash

    def calibrate(self) -> dict[str, list[dict[str, Any]]]:
        """What `annotator calibrate --json` prints."""
        from annotator import calibration

        return calibration.report(self._project).as_json()

    def _add(self, rows: Rows, kind: Kind, how: formats.ReadOptions, options: ImportOptions) -> Summary:
        if isinstance(rows, str | os.PathLike):
            records = formats.read_file(Path(rows), kind, how)
        else:
            records = formats.read_rows(rows, kind, how)
        return importing.add(self._project, records, options)
