"""Commands that look after a project: people, tasks and backups."""

from pathlib import Path
from typing import get_args

import click

from annotator.cli.options import note, project_path, with_project
from annotator.errors import Refused
from annotator.model.tasks import Level
from annotator.store import Project, restoring, settings
from annotator.team import people, task_setup


def sign_in_link(project: Project, token: str) -> str:
    return f"{settings.load(project).address}/in/{token}"


@click.command()
@click.argument("name")
@click.option("--lead", is_flag=True, help="Let them import, settle disputes, see calibration and export.")
@with_project(create=True)
def invite(project: Project, name: str, lead: bool) -> None:
    """Print a person's sign-in link."""
    known = people.named(project, name)
    if known and known.lead and not lead:
        raise Refused(
            f"{known.name} is a lead. Add --lead for another link of theirs, or choose another name."
        )
    click.echo(sign_in_link(project, people.invite(project, name, lead=lead)))
    if known:
        note(f"This is another link for {known.name}, who is in the project already.")


@click.group()
def task() -> None:
    """Add a task of the project's own."""


@task.command()
@click.argument("name")
@click.option("--level", type=click.Choice(get_args(Level)), required=True, help="What one label is about.")
@click.option("--scale", required=True, help="The grades, worst first, such as 1,2,3,4.")
@click.option("--pass", "pass_from", required=True, help="The lowest grade that passes.")
@click.option("--question", default="", help="What the expert is asked.")
@click.option(
    "--meaning",
    type=click.Choice(["same", "changed"]),
    help="For a new question on a task that has labels. `changed` asks them again.",
)
@with_project(create=True)
def add(
    project: Project, name: str, level: Level, scale: str, pass_from: str, question: str, meaning: str | None
) -> None:
    """Add a task, which then works on every page and in every command.

    Adding it again changes its question.
    """
    task_setup.add_task(project, name, level, scale, pass_from, question)
    if question:
        task_setup.reword(project, name, question, None if meaning is None else meaning == "changed")
    note(f"The project has the task {name}.")


@click.command()
@click.argument("path", type=click.Path(dir_okay=False, path_type=Path))
@with_project()
def backup(project: Project, path: Path) -> None:
    """Copy the project to PATH. This is safe while the server runs."""
    project.backup(path)
    note(f"Backed up to {path}.")


@click.command()
@click.argument("path", metavar="BACKUP", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--db", metavar="PATH", help="The project file.")
def restore(path: Path, db: str | None) -> None:
    """Put BACKUP in the project's place. Stop the server first.

    The project that it replaces is kept as a backup.
    """
    target = project_path(db)
    kept = restoring.restore(path, target)
    note(f"Restored {target} from {path}.")
    if kept:
        note(f"What it held before is in {kept}.")
