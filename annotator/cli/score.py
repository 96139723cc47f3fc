"""`annotator score` and `annotator check`."""

import json
from pathlib import Path
from typing import Any

import click

from annotator import scoring
from annotator.blindness.exposures import COMMAND
from annotator.cli import score_report
from annotator.cli.options import note, with_project
from annotator.errors import Refused
from annotator.importing.logs import unpack
from annotator.metrics.graded_answer import Granularity
from annotator.scoring import disclosure, gate, gate_file
from annotator.store import Project

GATE_FILE = Path("gate.toml")

judge_option = click.option(
    "--judge",
    metavar="NAME",
    help="Let this judge fill in all that people have not labelled, or `none`. "
    "Default: the best judge, on tasks that have no human label or have a check.",
)


@click.command()
@click.argument("run")
@click.option(
    "-k", type=click.IntRange(1, 999_999), default=scoring.DEFAULT_K, metavar="N", help="Default: 10."
)
@click.option(
    "--level", type=click.Choice(["chunk", "doc"]), help="Default: chunk, where the run has chunks."
)
@click.option("--slice", "slice_name", metavar="NAME", help="Print this slice's figures.")
@click.option("--against", metavar="RUN", help="Compare with this baseline.")
@judge_option
@click.option("--json", "as_json", is_flag=True, help="Every case and slice, as JSON.")
@with_project()
def score(
    project: Project,
    run: str,
    k: int,
    level: Granularity | None,
    slice_name: str | None,
    against: str | None,
    judge: str | None,
    as_json: bool,
) -> None:
    """Score a run layer by layer, and say which layer broke."""
    chosen, scorer = unpack(project, scoring.run_named(project, run)), scoring.Scorer(project, judge)
    comparison = (
        scorer.compare(unpack(project, scoring.run_named(project, against)), chosen, k, level)
        if against
        else None
    )
    card = comparison.card if comparison else scorer.score(chosen, k, level)
    shown = card.slice(slice_name)
    if shown is None:
        known = ", ".join(filter(None, card.slices)) or "—"
        raise Refused(f"The run has no slice “{slice_name}”. Its slices are: {known}.")
    for line in score_report.notes(card):
        note(line)
    if scorer.judges.passes_over_baseline(chosen):
        note("The baseline has judged this run. It stands in for people only with --judge baseline.")
    if as_json:
        click.echo(json.dumps(_as_json(project, card, comparison), ensure_ascii=False, allow_nan=False))
    elif comparison:
        click.echo("\n".join(score_report.of_comparison(project, comparison, shown.name)))
    else:
        click.echo("\n".join(score_report.of_run(shown)))


def _as_json(
    project: Project, card: scoring.Scorecard, comparison: scoring.RunComparison | None
) -> dict[str, Any]:
    disclosure.withhold(project, COMMAND, card.scores)
    if comparison:
        compared = comparison.slices[None]
        disclosure.withhold(project, COMMAND, compared.by_judge)
        disclosure.record(project, COMMAND, (score for case in compared.worse for score in case.shown))
    disclosure.record(project, COMMAND, card.scores)
    return card.as_json() | ({"comparison": comparison.as_json()} if comparison else {})


def _write_starting_file(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        if GATE_FILE.exists():
            raise Refused(f"{GATE_FILE} exists already. It was left as it is.")
        GATE_FILE.write_bytes(gate_file.STARTING_FILE.read_bytes())
        note(f"Wrote {GATE_FILE}.")
        context.exit()


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--run", metavar="NAME", help="The run to check. Default: the newest.")
@judge_option
@click.option(
    "--init",
    is_flag=True,
    expose_value=False,
    callback=_write_starting_file,
    help="Write a starting gate.toml.",
)
@with_project()
def check(project: Project, file: Path | None, run: str | None, judge: str | None) -> None:
    """Hold a run to the limits in FILE (gate.toml), and exit non-zero if one fails."""
    if file is None and not GATE_FILE.exists():
        note(f"There is no {GATE_FILE}, so the starting limits apply. `annotator check --init` writes them.")
        file = gate_file.STARTING_FILE
    if run:
        unpack(project, scoring.run_named(project, run))
    results = gate.check(project, gate_file.read(file or GATE_FILE), run, judge)
    for result in results:
        click.echo("\n         ".join([f"{result.status.upper():<9}{result.summary}", *result.faults]))
    if any(result.status == "failed" for result in results):
        raise SystemExit(1)
