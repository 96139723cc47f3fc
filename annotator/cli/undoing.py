"""`annotator imports` and `annotator undo`."""

import click

from annotator.cli.options import note, with_project
from annotator.cli.terminal import printable
from annotator.importing import undoing
from annotator.store import Project


@click.command()
@with_project()
def imports(project: Project) -> None:
    """List the imports, numbered, oldest first."""
    listed = undoing.listed(project)
    for each in listed:
        click.echo(printable(f"{each.number}\t{each.at}\t{each}"))
    if remark := undoing.untraced(project) or (not listed and "There are no imports."):
        note(remark)


@click.command()
@click.argument("number", metavar="[N]", type=int, required=False)
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option(
    "--backup/--no-backup", default=None, help="Whether to copy the project first. The copy keeps the text."
)
@with_project()
def undo(project: Project, number: int | None, yes: bool, backup: bool | None) -> None:
    """Take import N out again, or the latest, and erase its text.

    It first says what would go with it, and offers a backup.
    """
    if yes:
        done = undoing.undo(project, number, backup=backup)
        _tell(done)
    else:
        tried = undoing.undo(project, number, dry_run=True)
        _tell(tried)
        click.confirm("Undo it?", abort=True, err=True)
        if backup is None:
            backup = click.confirm("Make a backup first? It keeps the import's text.", default=True, err=True)
        done = undoing.undo(project, tried.of.number, backup=backup, agreed=tried.people_count)
    if done.backup:
        note(f"Backed up to {done.backup}.")
    note(" ".join(done.warnings) or f"Import {done.of.number} is undone.")


def _tell(told: undoing.Undoing) -> None:
    note(f"Import {told.of.number}, {told.of}")
    for line in (*(told.peoples_work or ["No person's label goes with it."]), *told.effects, *told.stays):
        note(line)
