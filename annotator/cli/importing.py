"""`annotator import`."""

from pathlib import Path
from typing import Any

import click

from annotator import formats, importing
from annotator.cli.options import note, with_project
from annotator.formats.records import Kind
from annotator.store import Project

file_argument = click.argument("file", type=click.Path(exists=True, path_type=Path))


def _import(project: Project, file: Path, kind: Kind, read: formats.ReadOptions, **options: Any) -> None:
    summary = importing.add(project, formats.read(file, kind, read), importing.ImportOptions(**options))
    for line in (*summary.notes, summary):
        note(line)


@click.group("import")
def import_group() -> None:
    """Import cases, a corpus, a run or labels."""


@import_group.command()
@file_argument
@with_project(create=True)
def cases(project: Project, file: Path) -> None:
    """Import questions, with any gold that they have."""
    _import(project, file, "cases", formats.ReadOptions())


@import_group.command()
@file_argument
@click.option("--version")
@with_project(create=True)
def corpus(project: Project, file: Path, version: str | None) -> None:
    """Import chunks."""
    _import(project, file, "corpus", formats.ReadOptions(), version=version)


@import_group.command()
@file_argument
@click.option("--name", required=True)
@click.option("--case")
@with_project(create=True)
def run(project: Project, file: Path, name: str, case: str | None) -> None:
    """Import one system version's answers."""
    _import(project, file, "run", formats.ReadOptions(case=case), run=name)


@import_group.command()
@file_argument
@click.option("--as", "role", type=click.Choice(["human", "judge"]), required=True)
@click.option("--rater")
@click.option("--task")
@click.option("--run")
@click.option("--threshold", type=float)
@click.option("--lower-is-better", is_flag=True)
@click.option("--scale", type=click.Choice(["trec", "binary"]))
@with_project(create=True)
def labels(project: Project, file: Path, scale: Any, **options: Any) -> None:
    """Import people's or judges' labels."""
    _import(project, file, "labels", formats.ReadOptions(task=options["task"], scale=scale), **options)
