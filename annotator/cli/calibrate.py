"""`annotator calibrate` says what each judge may do alone, and `annotator panel` joins judges into one."""

import json

import click

from annotator import calibration
from annotator.calibration import Report, Scope, advice, next_steps, panels
from annotator.calibration.judge_agreement import JudgeRow
from annotator.calibration.people_agreement import PeopleRow
from annotator.cli.options import note, with_project
from annotator.model.records import Rater
from annotator.stats.intervals import Estimate, Rate
from annotator.store import Project, runs


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option(
    "--all", "in_full", is_flag=True, help="Print every slice, and the tasks that follow from others."
)
@click.option("--run", metavar="NAME", help="Only this run's answers and what it retrieved.")
@click.option("--guideline", type=click.IntRange(1), metavar="N", help="Only labels made under this version.")
@with_project()
def calibrate(project: Project, as_json: bool, in_full: bool, run: str | None, guideline: int | None) -> None:
    """Say what each judge may do alone, where it goes wrong, and how far people agree."""
    report = calibration.report(project, Scope(runs.required(project, run).key if run else None, guideline))
    if as_json:
        click.echo(json.dumps(report.as_json(), ensure_ascii=False, allow_nan=False, indent=2))
        return
    for judge in report.judged_tasks:
        _print_judge(report, judge, in_full)
        click.echo()
    click.echo(advice.people_conclusion(report))
    shown = (row for row in report.annotators if in_full or not row.slice or row.guideline_needs_work)
    if compared := [row for row in shown if row.items]:
        head = ["task", "cases", "items", "agreement", "alpha", "AC1", ""]
        _table(head, list(map(_people_cells, compared)))
    if not report.judged_tasks:
        note("No judge has given a label yet. Import its labels (scores need --threshold), or run one.")


@click.command()
@click.argument("name")
@click.argument("judges", metavar="JUDGE JUDGE...", nargs=-1)
@click.option("--remove", is_flag=True, help="Remove the panel. Its members stay.")
@with_project()
def panel(project: Project, name: str, judges: tuple[str, ...], remove: bool) -> None:
    """Join several judges into one, which gives the mean of their grades."""
    if remove:
        panels.remove(project, name)
        click.echo(f"Removed the panel {name}.")
    else:
        made = panels.create(project, name, judges)
        _print_judge(calibration.report(project), made, in_full=False)


def _print_judge(report: Report, judge: Rater, in_full: bool) -> None:
    click.echo(f"{judge.name}: {' '.join(advice.conclusion(report, judge))}")
    rows = []
    for whole in [report.row(judge, task) for task in report.judged_tasks.get(judge, [])]:
        if in_full or whole.task in report.asked_tasks(judge):
            by_slice = report.slice_rows(judge, whole.task).values()
            rows += [whole, *(row for row in by_slice if in_full or report.raises_alarm(row))]
    if rows:
        head = ["task", "verdict", "false passes", "false fails", "alpha", "people's", "compared", ""]
        _table(head, [_judge_cells(report, row, in_full) for row in rows])
    for step in next_steps.for_judge(report, judge):
        click.echo(f"  Next: {step.text}")


def _people_cells(row: PeopleRow) -> list[str]:
    remarks = " ".join(advice.people_oddities(row))
    figures = f"{row.agreement.value:.0%}", _coefficient(row.alpha), _coefficient(row.ac1)
    return [_name(row), str(row.cases), str(row.items), *figures, remarks]


def _judge_cells(report: Report, row: JudgeRow, in_full: bool) -> list[str]:
    both = row, report.people_beside(row)
    alphas = [(each.alpha if row.graded else each.binary_alpha) if each else Estimate() for each in both]
    open_items = {"without a label": row.no_verdict, "disputed": row.disputed, "not judged": row.not_judged}
    counts = ", ".join([str(row.items), *(f"{count} {name}" for name, count in open_items.items() if count)])
    remarks = [] if row.slice else [_rule(report, row), _second_expert(report, row), advice.oddity(row)]
    if in_full and not row.slice:
        remarks += [step.text for step in next_steps.for_row(report, row)]
    figures = _errors(row.false_pass), _errors(row.false_fail), *map(_coefficient, alphas)
    return [_name(row), row.verdict, *figures, counts, " ".join(filter(None, remarks))]


def _rule(report: Report, row: JudgeRow) -> str:
    alone = report.alone(row.judge, row.task)
    figures = f" ({advice.percent(alone.share)}; people agreed on {alone.agreed} of {alone.taken})"
    return f"Alone: {advice.rule_words(alone)}{figures if alone.taken else ''}."


def _second_expert(report: Report, row: JudgeRow) -> str:
    if not (expert := report.second_expert(row)):
        return ""
    rates = (pair.people.value for pair in (expert.false_pass, expert.false_fail))
    passes, fails = ("-" if each is None else advice.percent(each) for each in rates)
    return f"A second expert: {passes} false passes, {fails} false fails."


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
