"""`annotator import judge`."""

from pathlib import Path

import click

from annotator.cli.options import note, with_project
from annotator.store import Project


@click.command("judge")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_project(create=True)
def import_judge(project: Project, file: Path) -> None:
    """Bring in a judge that `export judge` wrote, with its verdict and its rule."""
    from annotator.portable import judge_file, packing

    read = judge_file.read(file)
    for line in packing.unpack(project, read):
        click.echo(line)
    for warning in read.warnings:
        note(warning)
