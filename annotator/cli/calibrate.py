"""`annotator calibrate`: agreement among people, and each judge's verdicts."""

import json

import click

from annotator import calibration
from annotator.calibration import Report, Scope, advice
from annotator.calibration.judges import JudgeRow
from annotator.calibration.people import PeopleRow
from annotator.cli.options import note, with_project
from annotator.stats.intervals import Estimate, Rate
from annotator.store import Project, runs


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option("--run", metavar="NAME", help="Only this run's answers and what it retrieved.")
@click.option("--guideline", type=click.IntRange(1), metavar="N", help="Only labels made under this version.")
@with_project()
def calibrate(project: Project, as_json: bool, run: str | None, guideline: int | None) -> None:
    """Say how far people agree, and on which tasks and slices each judge can be trusted."""
    report = calibration.report(project, Scope(runs.required(project, run).key if run else None, guideline))
    if as_json:
        click.echo(json.dumps(report.as_json(), ensure_ascii=False, allow_nan=False, indent=2))
        return
    for judge in report.judged_tasks:
        click.echo(f"{judge.name}: {' '.join(advice.conclusion(report, judge))}")
        head = ["task", "verdict", "false passes", "false fails", "alpha", "people's", "compared", ""]
        _table(head, [_judge_cells(report, row) for row in report.judges if row.judge == judge])
        click.echo()
    click.echo(advice.people_conclusion(report))
    if compared := [row for row in report.annotators if row.items]:
        head = ["task", "cases", "items", "agreement", "alpha", "AC1", ""]
        _table(head, list(map(_people_cells, compared)))
    if not report.judged_tasks:
        note("No judge has given a verdict yet. Import its labels (scores need --threshold), or run one.")


def _people_cells(row: PeopleRow) -> list[str]:
    remarks = " ".join(advice.people_oddities(row))
    figures = f"{row.agreement.value:.0%}", _coefficient(row.alpha), _coefficient(row.ac1)
    return [_name(row), str(row.cases), str(row.items), *figures, remarks]


def _judge_cells(report: Report, row: JudgeRow) -> list[str]:
    both = row, report.people_beside(row)
    alphas = [(each.alpha if row.graded else each.binary_alpha) if each else Estimate() for each in both]
    open_items = {"without a verdict": row.no_verdict, "disputed": row.disputed, "not judged": row.not_judged}
    counts = ", ".join([str(row.items), *(f"{count} {name}" for name, count in open_items.items() if count)])
    remarks = [] if row.slice else [advice.oddity(row), *advice.next_steps(row)]
    if not row.slice and report.beats_baseline(row) is False:
        remarks.insert(0, "It does not beat the baseline.")
    figures = _errors(row.false_pass), _errors(row.false_fail), *map(_coefficient, alphas)
    return [_name(row), row.verdict, *figures, counts, " ".join(filter(None, remarks))]


def _name(row: JudgeRow | PeopleRow) -> str:
    return f"  {row.slice}" if row.slice else row.task.name


def _errors(found: Rate) -> str:
    bound = "" if found.upper_bound is None else f" (up to {found.upper_bound:.0%})"
    return "-" if found.value is None else f"{found.events:.0f}/{found.total} = {found.value:.0%}{bound}"


def _coefficient(found: Estimate) -> str:
    interval = "" if found.low is None else f" ({found.low:.2f} to {found.high:.2f})"
    return "-" if found.value is None else f"{found.value:.2f}{interval}"


def _table(head: list[str], rows: list[list[str]]) -> None:
    """The last column holds remarks, which go on a line of their own."""
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for *cells, remarks in (head, *rows):
        click.echo(("  " + "  ".join(map(str.ljust, cells, widths))).rstrip())
        if remarks:
            click.echo(f"      {remarks}")
