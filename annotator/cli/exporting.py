"""`annotator export`."""

from pathlib import Path

import click

from annotator import exporting
from annotator.cli.options import note, with_project
from annotator.exporting import releases
from annotator.formats.gold import SCHEMA
from annotator.store import Project

output_option = click.option(
    "-o", "--output", metavar="PATH", help="A file, a folder, or - for standard output. Default: exports/."
)


def _format_of(output: str | None) -> str:
    suffix = Path(output or "").suffix.lower()[1:]
    return suffix if suffix in ("xlsx", "csv", "qrels") else "jsonl"


def _deliver(export: exporting.Export, output: str | None, unit: str) -> None:
    if output == "-":
        click.echo(export.as_one_file()[1], nl=False)
        place: object = "standard output"
    else:
        if output and output.endswith(("/", "\\")):
            Path(output).mkdir(parents=True, exist_ok=True)
        place = export.save(Path(output) if output else None)
    for line in (f"Exported {export.count} {unit}{'s' * (export.count != 1)} to {place}.", *export.notes):
        note(line)


@click.group()
def export() -> None:
    """Export gold, the raw labels or a judge, or freeze a release."""


@export.command()
@output_option
@click.option(
    "--format", type=click.Choice([*exporting.TARGETS, "trec"], case_sensitive=False), help="Default: jsonl."
)
@click.option(
    "--run", metavar="NAME", help="Add this run's answers, for ragas, deepeval, ragchecker and ares."
)
@click.option("--release", metavar="NAME", help="A frozen release, instead of today's gold.")
@with_project()
def gold(
    project: Project, output: str | None, format: str | None, run: str | None, release: str | None
) -> None:
    """Export the gold set, and say which cases are left out and why."""
    format = "qrels" if format == "trec" else format or _format_of(output)
    _deliver(exporting.gold(project, format, run=run, release=release), output, "case")


@export.command()
@output_option
@click.option("--format", type=click.Choice(exporting.LABEL_FORMATS), help="Default: jsonl.")
@click.option("--no-split", is_flag=True, help="Draw no test split, and hold no label back for a dispute.")
@with_project()
def labels(project: Project, output: str | None, format: str | None, no_split: bool) -> None:
    """Export every raw label and ruling with its rater. `import labels` reads them back."""
    _deliver(exporting.labels(project, format or _format_of(output), everything=no_split), output, "label")


@export.command()
@click.argument("name")
@output_option
@with_project()
def release(project: Project, name: str, output: str | None) -> None:
    """Freeze today's gold as NAME, and export it with its data card."""
    frozen, notes = releases.freeze(project, name)
    exported = exporting.gold(project, release=frozen.name)
    exported.notes += [*notes, f"The release {frozen.name} is frozen, with SHA-256 {frozen.hash}."]
    _deliver(exported, output, "case")


@export.command()
@click.argument("name")
@output_option
@with_project()
def judge(project: Project, name: str, output: str | None) -> None:
    """Export the judge or panel NAME as one file, for `apply` and `import judge`.

    It holds the latest version's prompts, its rule and the figures behind it. "NAME v1" is an earlier one.
    """
    from annotator.portable import packing

    _deliver(packing.export(project, name), output, "judge")


@export.command()
def schema() -> None:
    """Print the JSON Schema of a line of gold."""
    click.echo(SCHEMA.read_bytes(), nl=False)
