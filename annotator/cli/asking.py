"""`annotator ask` and `annotator sample`: handing work to the experts."""

import click

from annotator.cli.options import note, with_project
from annotator.cli.terminal import printable
from annotator.importing import logs
from annotator.labelling import run_cost
from annotator.store import Project, dossiers, runs
from annotator.team import asking, checks


@click.command()
@click.argument("run")
@click.option(
    "--only", type=click.Choice(["passages", "changed"]), help="Its new top passages, or changed cases."
)
@click.option("--dry-run", is_flag=True, help="Say what it would cost, and ask nothing.")
@with_project()
def ask(project: Project, run: str, only: str | None, dry_run: bool) -> None:
    """Hand what is new in a run to the experts."""
    chosen, choice = runs.required(project, run), only or "all"
    cost = run_cost.of_choices(project, chosen).get(choice, 0)
    if not dry_run:
        asking.ask(project, chosen, choice)
    note(f"New questions that this {'would ask' if dry_run else 'asks'} of each person: {cost}.")


@click.command()
@click.argument("run", metavar="RUN|LOG")
@click.option("-n", "size", type=int, default=checks.USUAL_SIZE, show_default=True, help="How many cases.")
@click.option("--task", "task_names", multiple=True, help="Default: the tasks that judges labelled on it.")
@click.option("--against", metavar="RUN", help="Sample the same cases of this run too, to compare the two.")
@with_project()
def sample(project: Project, run: str, size: int, task_names: tuple[str, ...], against: str | None) -> None:
    """Draw a check: a random sample of answers that people label first. Prints each case's id."""
    other = runs.required(project, against) if against else None
    check = checks.draw(project, logs.unpack(project, runs.required(project, run)), size, task_names, other)
    for dossier in dossiers.load(project, check.cases):
        click.echo(printable(dossier.case.id))
    note(f"People get these {check.size} cases first, and are asked only: {', '.join(check.tasks)}.")
