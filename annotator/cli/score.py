"""`annotator score` and `annotator check`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from annotator import scoring
from annotator.blindness.exposures import COMMAND
from annotator.cli.options import note, with_project
from annotator.errors import Refused
from annotator.importing.logs import unpack
from annotator.metrics import catalog
from annotator.metrics.graded_answer import Granularity
from annotator.scoring import conclusions, disclosure, gate, gate_file
from annotator.scoring.comparison import Difference
from annotator.scoring.diagnosis import DIAGNOSES, LAYERS
from annotator.scoring.figures import Figure
from annotator.scoring.scorecard import Slice
from annotator.stats.intervals import Estimate
from annotator.store import Project

GATE_FILE = Path("gate.toml")
MOST_CASES = 20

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
    for line in _notes(card):
        note(line)
    compared = comparison and comparison.slices[None if as_json else shown.name]
    if compared:
        disclosure.withhold(project, COMMAND, compared.by_judge)
        disclosure.record(project, COMMAND, (score for case in compared.worse for score in case.shown))
    if as_json:
        disclosure.withhold(project, COMMAND, card.scores)
        disclosure.record(project, COMMAND, card.scores)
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
        answered = len(card.scores)
        yield f"This run answered {answered} of {answered + len(card.unanswered)} cases."
    lost = [(score.case, point) for score in card.scores for point in score.graded.lost_points]
    for case, point in lost[:MOST_CASES]:
        yield f"Case {case.id}: no known passage holds the quote “{point.evidence[0].text}”."


def _scored(shown: Slice) -> Iterator[str]:
    yield " ".join(conclusions.of_run(shown)[:2])
    listed = {n: f for n, f in shown.figures.items() if not f.name.stage and (f.cases or f.name.is_main)}
    for group, title in catalog.GROUPS.items():
        figures = {name: figure for name, figure in listed.items() if figure.name.metric.group == group}
        if figures:
            yield f"\n{title}"
        for name, figure in figures.items():
            if figure.cases:
                cases = _of(figure.cases, figure.cases + len(figure.gaps))
                yield f"  {name:<22}{_interval(figure.name, figure.estimate):<26}{cases:<20}{_basis(figure)}"
                yield from _remarks(figure)
            else:
                yield f"  {name:<22}not measured: {_reasons(figure)}"
    yield from _faults(shown)


def _faults(shown: Slice) -> Iterator[str]:
    if shown.diagnoses:
        yield "\nDiagnoses"
    for name, count in shown.diagnoses.most_common():
        yield f"  {name:<26}{count:>4}  {DIAGNOSES[name].check}"
    if shown.not_measured:
        yield "\nNot measured"
    for layer, (title, _most) in LAYERS.items():
        if shown.not_measured[layer]:
            yield f"  {title:<14}{_of(shown.not_measured[layer], len(shown.scores))}"
    if shown.name is None and len(shown.card.slices) > 1:
        yield "\nSlices"
        yield from (
            f"  {s.name}: {conclusions.of_run(s).finding}" for s in shown.card.slices.values() if s.name
        )


def _compared(comparison: scoring.RunComparison, slice: str | None) -> Iterator[str]:
    compared = comparison.slices[slice]
    yield " ".join(conclusions.of_comparison(compared)[:2])
    yield from (f"{change.title}: {change.before} → {change.after}" for change in comparison.changes)
    yield from (f"Warning: {warning}" for warning in comparison.warnings)
    others = {
        n: d for n, d in compared.differences.items() if not d.name.stage and n not in compared.headlines
    }
    for title, differences in (("Headline metrics", compared.headlines), ("Other metrics", others)):
        if differences:
            yield f"\n{title}"
        for name, found in differences.items():
            values = f"{found.name.show(found.before):>6} → {found.name.show(found.after):<7}"
            change, clearly = (
                _interval(found.name, found.interval, "+"),
                ("", "better", "worse")[found.direction],
            )
            cases = _of(found.cases, found.cases + len(found.gaps))
            yield f"  {name:<22}{values}{change:<26}{clearly:<8}{cases:<20}{_basis(found)}"
            yield from _remarks(found)
    listed = [case for case in compared.worse if not case.is_hidden]
    yield f"\nCases that got worse: {len(compared.worse)}"
    for case in listed[:MOST_CASES]:
        yield f"  {case.pair.after.case.id}: {', '.join(fall.name for fall in case.falls)}"
    if hidden := len(compared.worse) - len(listed):
        yield f"  Hidden, to keep the judge's verdict honest: {hidden}"


def _of(cases: int, total: int) -> str:
    return f"{cases} of {total} {'case' if total == 1 else 'cases'}"


def _basis(found: Figure | Difference) -> str:
    judges = ", ".join(f"judge {judge.judge} ({judge.task}: {judge.verdict})" for judge in found.judges)
    return f"corrected, from {judges}" if found.rests_on == "corrected" else judges or found.rests_on


def _reasons(found: Figure | Difference) -> str:
    return "; ".join(f"{reason.value} ({count})" for reason, count in found.left_out.items())


def _remarks(found: Figure | Difference) -> Iterator[str]:
    indent = " " * 24
    if found.gaps:
        yield f"{indent}Left out: {_reasons(found)}."
    if found.correction:
        yield f"{indent}{conclusions.of_check(found.correction)}"
    elif isinstance(found, Figure) and found.judges:
        if found.lean:
            yield f"{indent}{conclusions.of_lean(found.lean)}"
        waiting = found.awaited and conclusions.of_unfinished_check(found.awaited)
        yield f"{indent}{waiting or '`annotator sample` draws a check that corrects it.'}"


def _interval(name: catalog.Name, estimate: Estimate, sign: str = "") -> str:
    numbers = estimate.value, estimate.low, estimate.high
    value, *bounds = (name.show(number, sign) for number in numbers if number is not None)
    return f"{value} ({' to '.join(bounds)})" if bounds else value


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
