"""`annotator status`, `annotator case` and `annotator run`."""

import json

import click

from annotator.cases import overview, retiring
from annotator.cli.options import note, with_project
from annotator.cli.terminal import printable
from annotator.store import Project, runs


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print the counts as JSON.")
@with_project()
def status(project: Project, as_json: bool) -> None:
    """Say how far the gold set has come, what is left, and for whom."""
    counts, left = overview.status(project)
    if as_json:
        click.echo(json.dumps(counts, ensure_ascii=False))
        return
    lines = [
        f"Cases: {counts['cases']}, {counts['with_gold']} with gold. Retired: {counts['retired']}.",
        f"Questions that nobody has answered: {left.questions}, of which {left.first} are handed out first.",
        *(
            f"  {share.person.name}: cases done {share.cases_done}, open {share.cases_open} "
            f"({share.questions} questions), free to take {share.cases_free}"
            for share in left.shares
        ),
        *(f"Log {name}: {traces} traces" for name, traces in counts["logs"].items()),
    ]
    click.echo(printable("\n".join(lines)))


@click.group()
def case() -> None:
    """Retire cases, or restore them."""


@case.command("retire")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@with_project()
def retire_cases(project: Project, ids: tuple[str, ...]) -> None:
    """Take cases out of labelling, scoring and export. Their labels are kept."""
    note(f"Cases retired: {retiring.retire(project, retiring.keys_of(project, ids))}.")


@case.command("restore")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@with_project()
def restore_cases(project: Project, ids: tuple[str, ...]) -> None:
    """Put retired cases back into use."""
    note(f"Cases restored: {retiring.restore(project, retiring.keys_of(project, ids))}.")


@click.group()
def run() -> None:
    """Retire runs, or restore them."""


@run.command("retire")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@with_project()
def retire_runs(project: Project, names: tuple[str, ...]) -> None:
    """Take runs out of labelling, lists and export. Their labels are kept."""
    note(f"Runs retired: {retiring.retire_runs(project, [runs.required(project, n).key for n in names])}.")


@run.command("restore")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@with_project()
def restore_runs(project: Project, names: tuple[str, ...]) -> None:
    """Put retired runs back into use."""
    note(f"Runs restored: {retiring.restore_runs(project, [runs.required(project, n).key for n in names])}.")
