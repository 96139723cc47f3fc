"""`annotator ask` and `annotator sample`."""

import click

from annotator.cli.options import note, with_project
from annotator.cli.terminal import printable
from annotator.store import Project, dossiers, runs
from annotator.team import asking, checks


@click.command()
@click.argument("run")
@with_project()
def ask(project: Project, run: str) -> None:
    """Hand what is new in a run to the experts."""
    asking.ask_all(project, runs.required(project, run))


@click.command()
@click.argument("run", metavar="RUN|LOG")
@click.option("-n", "size", type=int, default=checks.USUAL_SIZE, show_default=True, help="How many cases.")
@click.option("--task", "task_names", multiple=True, help="Default: the tasks that judges labelled on it.")
@click.option("--against", metavar="RUN", help="Sample the same cases of this run too, to compare the two.")
@with_project()
def sample(project: Project, run: str, size: int, task_names: tuple[str, ...], against: str | None) -> None:
    """Draw a check: a random sample of answers that people label first. Prints each case's id."""
    other = runs.required(project, against) if against else None
    check = checks.draw(project, runs.required(project, run), size, task_names, other)
    for dossier in dossiers.load(project, check.cases):
        click.echo(printable(dossier.case.id))
    note(f"People get these {check.size} cases first, and are asked only: {', '.join(check.tasks)}.")
