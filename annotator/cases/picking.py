"""Proposing a varied set of a log's questions, and making cases of those that the lead ticks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from annotator import importing
from annotator.blindness.exposures import COMMAND, Viewer
from annotator.cases.logs import Row, cases_by_fold, rows_of
from annotator.errors import Refused
from annotator.formats.parsed import CaseRef
from annotator.importing import logs as log_import
from annotator.importing.case_ids import made_id
from annotator.language import _, ngettext
from annotator.model.records import Case, Exposure, Step
from annotator.store import Project, cases, dossiers, exposures, journal, logs, runs
from annotator.store.logs import Filter, Log, Trace

if TYPE_CHECKING:
    from annotator.cases.variety import Choice

USUAL_COUNT = 40
MOST = 1_000
EVERYTHING = Filter()


class Proposal(NamedTuple):
    row: Row
    reason: str  # frequent, disliked or rare
    why: str  # the same in words, with its count


def propose(
    project: Project, viewer: Viewer, log: Log, count: int, seed: int = 0, chosen: Filter = EVERYTHING
) -> list[Proposal]:
    """Fewer than `count` come back where the rest are rubbish, cases already, or too like another."""
    from annotator.cases import variety  # it needs NumPy

    if not 1 <= count <= MOST:
        raise Refused(_("Choose from %(least)d to %(most)d cases.", least=1, most=MOST))
    gists = [log_import.gist_of(case) for case in cases.load(project)]
    folds = logs.folds(project, log.run.key, chosen)
    choices = {c.fold.key: c for c in variety.choose(folds, cases_by_fold(project, log), gists, count, seed)}
    rows = rows_of(project, viewer, log, chosen, [choice.fold for choice in choices.values()])
    return [Proposal(row, choices[row.trace.fold].reason, _why(choices[row.trace.fold])) for row in rows]


def _why(choice: "Choice") -> str:
    if choice.reason == "disliked":
        return ngettext("Disliked %(num)d time", "Disliked %(num)d times", choice.fold.disliked)
    if choice.reason == "frequent":
        return _("A frequent topic: %(num)d traces are like it", num=choice.alike)
    return ngettext("A rare topic: %(num)d trace", "A rare topic: %(num)d traces", choice.alike)


def pick(project: Project, log: Log, count: int = USUAL_COUNT, seed: int = 0) -> list[tuple[Case, str]]:
    """Make cases of all that is proposed, and say why each was chosen."""
    why = {each.row.trace.key: each.why for each in propose(project, COMMAND, log, count, seed)}
    return [(case, why[trace]) for trace, case in make_cases(project, log, why).items()]


def make_cases(
    project: Project, log: Log, keys: Iterable[int], slices: Sequence[str] = (), judge: int | None = None
) -> dict[int, Case]:
    """The new cases, by trace. One that is a case already is left out. `judge` is whose label chose them.

    They are copies, and their answers are a run of their own, so they outlive the log.
    """
    with journal.recording(project, _("Picked from %(log)s", log=log.run.name)):
        new = _not_cases_yet(project, log, keys)
        if not new:
            return {}
        packed = [each for _trace, each in new.values()]
        records = log_import.as_records(packed, list(new), _run_name(project, log))
        for case, (trace, _packed) in zip(records.cases, new.values(), strict=True):
            case.source, case.slices = "log", [*trace.slices, *slices]
            case.metadata = {"log": log.run.name, "trace": trace.id}
        importing.add(project, records, log_import.options_of(project, log))
        made = {new[case.id][0].key: case for case in cases.load(project) if case.id in new}
        logs.set_picked(project, {trace: case.key for trace, case in made.items()})
        if judge:
            exposures.add_picked_by_judge(project, judge, [case.key for case in made.values()])
        for trace, _packed in new.values():
            if trace.case:
                _copy_exposures(project, log, trace.case, made[trace.key].key)
    return made


def _not_cases_yet(
    project: Project, log: Log, keys: Iterable[int]
) -> dict[str, tuple[Trace, log_import.Packed]]:
    """By the id that each will have. It follows from the question, so a later run finds it without ids."""
    folds, ids, new = set(cases_by_fold(project, log)), {case.id for case in cases.load(project)}, {}
    for trace in logs.traces(project, list(keys)):
        if trace.log == log.run.key and trace.fold not in folds:
            packed = log_import.read(project, trace)
            id = made_id(CaseRef(None, trace.question, packed.case.asker, packed.case.history))
            if id not in ids:
                new[id] = trace, packed
                folds.add(trace.fold)
    return new


def _run_name(project: Project, log: Log) -> str:
    name = f"{log.run.name}-picked"
    while (run := runs.named(project, name)) and (run.is_log or run.retired or run.corpus != log.run.corpus):
        name += "+"
    return name


def _copy_exposures(project: Project, log: Log, hidden: int, case: int) -> None:
    """Whoever has seen labels on the trace is not blind on its copy."""
    before, after = dossiers.load(project, [hidden, case], runs=[log.run.key])
    exposures.add(
        project,
        [
            Exposure(seen.viewer, Step(case, seen.step.answer and after.answers[0].key), seen.judge)
            for seen in before.exposures
        ],
    )
