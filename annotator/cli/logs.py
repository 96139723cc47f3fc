"""`annotator pick`."""

import click

from annotator.cases import logs, picking
from annotator.cli.options import note, with_project
from annotator.cli.terminal import printable
from annotator.store import Project


@click.command()
@click.argument("log")
@click.option("-n", "count", type=int, default=picking.USUAL_COUNT, show_default=True, help="How many cases.")
@click.option("--seed", type=int, default=0, help="Another number gives another choice.")
@click.option("--why", is_flag=True, help="Add a column that says why each was chosen.")
@with_project()
def pick(project: Project, log: str, count: int, seed: int, why: bool) -> None:
    """Make varied cases of a log's questions. Prints each one's id, a tab and its question."""
    made = picking.pick(project, logs.named(project, log), count, seed)
    for case, reason in made:
        columns = [case.id, " ".join(case.question.split()), *([reason] if why else [])]
        click.echo("\t".join(map(printable, columns)))
    if len(made) < count:
        note("The log's other questions are cases already, too like one, or no questions.")
    note(f"Cases made: {len(made)}.")
