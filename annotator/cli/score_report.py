"""What `annotator score` prints."""

import shlex
from collections.abc import Iterator

from annotator import scoring
from annotator.blindness.exposures import COMMAND
from annotator.metrics import catalog
from annotator.scoring import conclusions, disclosure
from annotator.scoring.comparison import ComparedSlice, Difference
from annotator.scoring.diagnosis import DIAGNOSES, LAYERS
from annotator.scoring.figures import Figure
from annotator.scoring.scorecard import Slice
from annotator.stats.intervals import Estimate
from annotator.store import Project

MOST_CASES = 20
INDENT = " " * 24


def notes(card: scoring.Scorecard) -> Iterator[str]:
    if card.graded_by_doc:
        yield f"Cases whose gold names only documents, ranked only at --level doc: {card.graded_by_doc}."
    if card.unjudged:
        yield f"Unjudged results in the top {card.k}, counted as not relevant: {sum(card.unjudged.values())}."
    if card.held:
        yield f"Cases without retrieval scores until their evidence is reviewed: {card.held}."
    if card.unanswered:
        answered = len(card.scores)
        yield f"This run answered {answered} of {answered + len(card.unanswered)} cases."
    lost = [(score.case, quote) for score in card.scores for quote in score.graded.lost_points.values()]
    for case, quote in lost[:MOST_CASES]:
        yield f"Case {case.id}: no known passage holds the quote “{quote.text}”."


def of_run(shown: Slice) -> Iterator[str]:
    yield " ".join(conclusions.of_run(shown)[:2])
    sample = f"annotator sample {shlex.quote(shown.card.run.name)}"
    listed = {n: f for n, f in shown.figures.items() if not f.name.stage and (f.cases or f.name.is_main)}
    for group, title in catalog.GROUPS.items():
        figures = {name: figure for name, figure in listed.items() if figure.name.metric.group == group}
        if figures:
            yield f"\n{title}"
        for above, (name, figure) in zip([None, *figures.values()], figures.items(), strict=False):
            if figure.cases:
                cases = _of(figure.cases, figure.cases + len(figure.gaps))
                yield f"  {name:<22}{_interval(figure.name, figure.estimate):<26}{cases:<20}{_basis(figure)}"
                yield from _remarks(figure, above, sample)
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


def of_comparison(project: Project, comparison: scoring.RunComparison, slice: str | None) -> Iterator[str]:
    compared = comparison.slices[slice]
    yield " ".join(conclusions.of_comparison(compared)[:2])
    yield from (f"{change.title}: {change.before} → {change.after}" for change in comparison.changes)
    yield from (f"Warning: {warning}" for warning in comparison.warnings)
    run, baseline = (shlex.quote(card.run.name) for card in (comparison.card, comparison.baseline))
    sample = f"annotator sample {run} --against {baseline}"
    others = {
        n: d for n, d in compared.differences.items() if not d.name.stage and n not in compared.headlines
    }
    for title, differences in (("Headline metrics", compared.headlines), ("Other metrics", others)):
        if differences:
            yield f"\n{title}"
        for above, (name, found) in zip([None, *differences.values()], differences.items(), strict=False):
            values = f"{found.name.show(found.before):>6} → {found.name.show(found.after):<7}"
            change, clearly = (
                _interval(found.name, found.interval, "+"),
                ("", "better", "worse")[found.direction],
            )
            cases = _of(found.cases, found.cases + len(found.gaps))
            yield f"  {name:<22}{values}{change:<26}{clearly:<8}{cases:<20}{_basis(found)}"
            yield from _remarks(found, above, sample)
    yield from _worse(project, compared)


def _worse(project: Project, compared: ComparedSlice) -> Iterator[str]:
    disclosure.withhold_from_report(project, compared.by_judge)
    listed = [case for case in compared.worse if not case.is_hidden]
    disclosure.record(project, COMMAND, (score for case in listed[:MOST_CASES] for score in case.shown))
    yield f"\nCases that got worse: {len(compared.worse)}"
    for case in listed[:MOST_CASES]:
        falls = (fall.name + (" (by a judge)" if fall.by_judge else "") for fall in case.falls)
        yield f"  {case.pair.after.case.id}: {', '.join(falls)}"
    if listed[MOST_CASES:]:
        yield f"  … and {len(listed) - MOST_CASES} more."
    if hidden := len(compared.worse) - len(listed):
        yield f"  Hidden, to keep the judge's verdict honest: {hidden}"


def _of(cases: int, total: int) -> str:
    return f"{cases} of {total} {'case' if total == 1 else 'cases'}"


def _basis(found: Figure | Difference) -> str:
    judges = ", ".join(f"judge {judge.judge} ({judge.task}: {judge.verdict})" for judge in found.judges)
    return f"corrected, from {judges}" if found.rests_on == "corrected" else judges or found.rests_on


def _reasons(found: Figure | Difference) -> str:
    return "; ".join(f"{reason.value} ({count})" for reason, count in found.left_out.items())


def _remarks(found: Figure | Difference, above: Figure | Difference | None, sample: str) -> Iterator[str]:
    """`sample` is the command that draws a check. What the row above left out is not said again."""
    if found.gaps and not (above and above.left_out == found.left_out):
        yield f"{INDENT}Left out: {_reasons(found)}."
    if found.correction:
        yield INDENT + conclusions.of_check(found.correction)
    elif isinstance(found, Figure) and found.lean:
        yield INDENT + conclusions.of_lean(found.lean)
    if isinstance(found, Difference) and found.awaits_grades:
        yield f"{INDENT}Ungraded passages may explain it: see `annotator ask RUN --only passages`."
    elif found.awaited:
        yield INDENT + conclusions.of_unfinished_check(found.awaited)
    elif found.rests_on == "judge" and not (above and above.judges == found.judges):
        tasks = "".join(f" --task {judge.task}" for judge in found.judges)
        yield f"{INDENT}To correct it: {sample}{tasks}"


def _interval(name: catalog.Name, estimate: Estimate, sign: str = "") -> str:
    numbers = estimate.value, estimate.low, estimate.high
    value, *bounds = (name.show(number, sign) for number in numbers if number is not None)
    return f"{value} ({' to '.join(bounds)})" if bounds else value
