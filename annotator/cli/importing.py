"""`annotator import`."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import click

from annotator import formats, importing
from annotator.cli.options import note, with_project
from annotator.formats.parsed import Kind
from annotator.formats.read.options import Progress
from annotator.importing import thresholds
from annotator.store import Project

_LONG = 2_000  # rows; fewer are done before a count could be read
corpus_option = click.option(
    "--corpus",
    metavar="VERSION",
    help="The corpus version that its chunk ids refer to. Default: the current one.",
)
scale_option = click.option(
    "--scale",
    type=click.Choice(["trec", "binary"]),
    help="Whether a grade of 1 is on topic (trec) or relevant.",
)


def _file_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.argument("file", type=click.Path(exists=True, path_type=Path)),
        click.option(
            "--column",
            "columns",
            metavar="FIELD=COLUMN",
            multiple=True,
            help="Take a field from this column or dotted path. May be repeated.",
        ),
        click.option("--encoding", help="Such as gbk or cp1252. Default: detected."),
        click.option("--sheet", help="The sheet of a workbook."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _counter(verb: str) -> Progress | None:
    def show(done: int, total: int) -> None:
        if total > _LONG:
            click.echo(f"\r\033[K{verb} {done:,} of {total:,}", nl=False, err=True)

    return show if sys.stderr.isatty() else None


def _import(
    project: Project,
    kind: Kind,
    file: Path,
    columns: tuple[str, ...],
    encoding: str | None,
    sheet: str | None,
    case: str | None = None,
    scale: Literal["trec", "binary"] | None = None,
    **options: Any,
) -> None:
    if not all("=" in pair for pair in columns):
        raise click.BadParameter("Write it as FIELD=COLUMN, such as question=Frage.", param_hint="--column")
    mapping = {
        field.strip().casefold(): column.strip() for field, column in (p.split("=", 1) for p in columns)
    }
    how = formats.ReadOptions(
        None, encoding, sheet, mapping, case, options.get("task"), scale, _counter("Reading")
    )
    gc.disable()  # all that an import makes is needed until it ends
    try:
        summary = importing.add(
            project,
            formats.read_file(file, kind, how),
            importing.ImportOptions(**options, progress=_counter("Saving")),
        )
    finally:
        gc.enable()
        if sys.stderr.isatty():
            click.echo("\r\033[K", nl=False, err=True)
    for line in (*summary.notes, summary):
        note(line)


@click.group("import")
def import_group() -> None:
    """Import cases, a corpus, a run or labels, from JSONL, JSON, CSV, TSV or xlsx."""


@import_group.command()
@_file_options
@scale_option
@with_project(create=True)
def cases(project: Project, **options: Any) -> None:
    """Import questions with any gold that they have, exported gold, or a BEIR folder."""
    _import(project, "cases", **options)


@import_group.command()
@_file_options
@click.option("--version", help="Start this version, which replaces the current one. Default: add to that.")
@with_project(create=True)
def corpus(project: Project, **options: Any) -> None:
    """Import chunks, or a folder of Markdown, text, docx and PDF files."""
    _import(project, "corpus", **options)


@import_group.command()
@_file_options
@click.option("--name", "run", metavar="NAME", required=True, help="What to call this system version.")
@click.option("--case", metavar="ID", help="The case of a trace that names none.")
@corpus_option
@with_project(create=True)
def run(project: Project, **options: Any) -> None:
    """Import one system version's answers, as your own traces or an evaluation tool's saved results."""
    _import(project, "run", **options)


@import_group.command()
@_file_options
@click.option(
    "--as", "role", type=click.Choice(["human", "judge"]), help="Who gave them, unless the file says."
)
@click.option("--rater", metavar="NAME", help="For rows that name no rater.")
@click.option("--task", help="For rows that name no task.")
@click.option("--run", metavar="NAME", help="For rows that name no run.")
@click.option("--threshold", type=float, help="A judge's score passes at or above this.")
@click.option("--lower-is-better", is_flag=True, help="It passes at or below the threshold instead.")
@scale_option
@corpus_option
@with_project(create=True)
def labels(project: Project, **options: Any) -> None:
    """Import people's or judges' labels, TREC qrels, or what `export labels` wrote."""
    _import(project, "labels", **options)


@import_group.command(context_settings={"ignore_unknown_options": True})  # a threshold may be negative
@click.argument("judge")
@click.argument("value", type=float)
@click.option("--lower-is-better/--higher-is-better", default=None, help="Needed unless their file said.")
@click.option("--task", help="Only this task's scores. Default: all that wait.")
@with_project()
def threshold(
    project: Project, judge: str, value: float, lower_is_better: bool | None, task: str | None
) -> None:
    """Say where a judge's imported scores pass, so that they count."""
    settled = thresholds.settle(project, judge, value, lower_is_better, task)
    note(f"The scores of {judge} now count for {', '.join(settled)}.")
