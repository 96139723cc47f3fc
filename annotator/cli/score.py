"""`annotator score` and `annotator check`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from annotator import scoring
from annotator.cli.options import note, with_project
from annotator.errors import Refused
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.scoring import gate, gate_file
from annotator.scoring.diagnosis import DIAGNOSES
from annotator.scoring.scorecard import Reliance, Slice
from annotator.stats.intervals import Estimate
from annotator.store import Project

GATE_FILE = Path("gate.toml")
MOST_CASES = 20

judge_option = click.option(
    "--judge",
    metavar="NAME",
    help="Let this judge fill in all that people have not labelled, or `none`. "
    "Default: the best judge, on tasks that have no human label.",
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
    chosen, scorer = scoring.run_named(project, run), scoring.Scorer(project, judge)
    comparison = against and scoring.compare(scorer, scoring.run_named(project, against), chosen, k, level)
    card = comparison.card if comparison else scorer.score(chosen, k, level)
    shown = card.slice(slice_name)
    if shown is None:
        known = ", ".join(filter(None, card.slices)) or "—"
        raise Refused(f"The run has no slice “{slice_name}”. Its slices are: {known}.")
    for line in _notes(card):
        note(line)
    if as_json:
        found = card.as_json() | ({"comparison": comparison.as_json()} if comparison else {})
        click.echo(json.dumps(found, ensure_ascii=False, allow_nan=False))
    else:
        click.echo("\n".join(_compared(comparison, shown.name) if comparison else _scored(shown)))


def _notes(card: scoring.Scorecard) -> Iterator[str]:
    if card.graded_by_doc:
        yield f"Cases whose gold names only documents, ranked only at --level doc: {card.graded_by_doc}."
    if card.unjudged:
        yield f"Unjudged results in the top {card.k}, counted as not relevant: {sum(card.unjudged.values())}."
    if card.held:
        yield f"Cases without retrieval scores until their evidence is reviewed: {card.held}."
    if card.unanswered:
        yield f"Cases that this run did not answer: {card.unanswered}."


def _scored(shown: Slice) -> Iterator[str]:
    yield " ".join(shown.conclusion[:2])
    final = {name: figure for name, figure in shown.figures.items() if not figure.name.stage}
    for group, title in catalog.GROUPS.items():
        figures = {name: figure for name, figure in final.items() if figure.name.metric.group == group}
        if figures:
            yield f"\n{title}"
        for name, figure in figures.items():
            basis = _judges(figure.judges) or figure.rests_on
            cases = f"{figure.cases:>5} {'case' if figure.cases == 1 else 'cases':<5}"
            yield f"  {name:<22}{_interval(figure.name, figure.estimate):<26}{cases}  {basis}"
    if shown.diagnoses:
        yield "\nDiagnoses"
    for name, count in shown.diagnoses.most_common():
        yield f"  {name:<26}{count:>4}  {DIAGNOSES[name].check}"
    if shown.name is None and len(shown.card.slices) > 1:
        yield "\nSlices"
        yield from (f"  {s.name}: {s.conclusion.finding}" for s in shown.card.slices.values() if s.name)


def _compared(comparison: scoring.RunComparison, slice: str | None) -> Iterator[str]:
    differences = comparison.differences(slice)
    yield " ".join(comparison.conclusion(differences)[:2])
    yield from (f"{change.title}: {change.before} → {change.after}" for change in comparison.changes)
    yield from (f"Warning: {warning}" for warning in comparison.warnings)
    yield ""
    for name, found in differences.items():
        if not found.name.stage:
            values = f"{found.name.show(found.before):>6} → {found.name.show(found.after):<7}"
            verdict = ("", "better", "worse")[found.direction]
            change = _interval(found.name, found.change, "+")
            yield f"  {name:<22}{values}{change:<26}{verdict:<8}{_judges(found.judges)}".rstrip()
    worse = comparison.worse(slice)
    yield f"\nCases that got worse: {len(worse)}"
    yield from (f"  {pair.after.case.id}: {', '.join(pair.fallen)}" for pair in worse[:MOST_CASES])


def _interval(name: catalog.Name, estimate: Estimate, sign: str = "") -> str:
    numbers = estimate.value, estimate.low, estimate.high
    value, *bounds = (name.show(number, sign) for number in numbers if number is not None)
    return f"{value} ({' to '.join(bounds)})" if bounds else value


def _judges(judges: list[Reliance]) -> str:
    return ", ".join(f"judge {judge.judge} ({judge.task}: {judge.verdict})" for judge in judges)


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
    results = gate.check(project, gate_file.read(file or GATE_FILE), run, judge)
    for result in results:
        click.echo("\n         ".join([f"{result.status.upper():<9}{result.summary}", *result.faults]))
    if any(result.status == "failed" for result in results):
        raise SystemExit(1)
