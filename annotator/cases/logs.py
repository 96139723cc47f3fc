"""Browsing a log: its questions with their repeats folded, and the traces behind each."""

from collections import defaultdict
from typing import NamedTuple

from annotator.blindness import judge_labels
from annotator.blindness.exposures import Viewer
from annotator.errors import Refused
from annotator.importing.logs import gist_of
from annotator.language import _
from annotator.model.records import Case
from annotator.store import Project, cases, logs
from annotator.store.logs import Filter, Fold, Log, Trace


class LogRow(NamedTuple):
    trace: Trace
    traces: int  # that it stands for
    disliked: int
    case: Case | None  # that asks the same already


class Listing(NamedTuple):
    rows: list[LogRow]
    total: int  # rows on all pages
    traces: int


def named(project: Project, name: str) -> Log:
    known = {log.run.name: log for log in logs.load(project).values()}
    if name not in known:
        names = ", ".join(known) or "–"
        raise Refused(_("There is no log “%(name)s”. The logs are: %(known)s.", name=name, known=names))
    return known[name]


def cases_by_fold(project: Project, log: Log) -> dict[int, Case]:
    """Retired cases count too: somebody has decided against them."""
    known = {case.key: case for case in cases.load(project)}
    by_gist = {gist_of(case): key for key, case in known.items()}
    return {fold: known[key] for fold, key in logs.folds_with_cases(project, log.run.key, by_gist).items()}


def browse(project: Project, viewer: Viewer, log: Log, chosen: Filter, part: slice) -> Listing:
    """A row for each question, or within one fold for each trace."""
    folds = logs.folds(project, log.run.key, chosen)
    if chosen.fold:
        keys = logs.matching(project, log.run.key, chosen)
        shown = [Fold(chosen.fold, 1, 0, key, "", None) for key in keys[part]]
    else:
        shown = folds[part]
    total = sum(fold.traces for fold in folds)
    return Listing(rows_of(project, viewer, log, chosen, shown), total if chosen.fold else len(folds), total)


def rows_of(project: Project, viewer: Viewer, log: Log, chosen: Filter, folds: list[Fold]) -> list[LogRow]:
    """A trace that is listed under a judge's label gives that label away, so the look is recorded."""
    traces, taken = logs.traces(project, [fold.shown for fold in folds]), cases_by_fold(project, log)
    rows = [LogRow(t, f.traces, f.disliked, taken.get(t.fold)) for f, t in zip(folds, traces, strict=True)]
    if not chosen.label:
        return rows
    items = defaultdict(list)
    for item in logs.items_labelled(project, [trace.case or 0 for trace in traces], chosen.label):
        items[item.case].append(item)
    return judge_labels.hand_out(project, viewer, rows, lambda row: items[row.trace.case or 0]).entries


def take_slices(project: Project, log: Log, field: str) -> None:
    """Make each value of the field a slice of the log. Cases that were picked before keep their slices."""
    if not log.fields.get(field):
        raise Refused(
            _("“%(field)s” is no field of this log, or has too many values for slices.", field=field)
        )
    with project.writing():
        spellings = cases.SliceSpellings(project)
        slices = {value: spellings.of([value]) for value in log.fields[field] if value.strip()}
        logs.set_slices(project, log.run.key, slices, field)
