"""Proposing a varied set of a log's questions, and making cases of those that the lead ticks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from annotator import importing
from annotator.blindness.exposures import COMMAND, Viewer
from annotator.cases.logs import LogRow, cases_by_fold, rows_of
from annotator.errors import Refused
from annotator.formats.parsed import CaseRef
from annotator.importing import logs as log_import
from annotator.importing.case_ids import made_id
from annotator.language import _, ngettext
from annotator.model.gold import final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Case, Dossier, Exposure, Label, Step
from annotator.store import Project, cases, dossiers, exposures, journal, labels, logs, raters, runs, tasks
from annotator.store.logs import Filter, Log, Trace

if TYPE_CHECKING:
    from annotator.cases.variety import PickedFold

USUAL_COUNT = 40
MOST = 1_000
EVERYTHING = Filter()


class ProposedCase(NamedTuple):
    row: LogRow
    reason: str  # frequent, disliked or rare
    why: str  # the same in words, with its count


def propose(
    project: Project, viewer: Viewer, log: Log, count: int, seed: int = 0, chosen: Filter = EVERYTHING
) -> list[ProposedCase]:
    """Fewer than `count` come back where the rest are rubbish, cases already, or too like another."""
    from annotator.cases import variety  # it needs NumPy

    if not 1 <= count <= MOST:
        raise Refused(_("Choose from %(least)d to %(most)d cases.", least=1, most=MOST))
    gists = [log_import.gist_of(case) for case in cases.load(project)]
    folds = logs.folds(project, log.run.key, chosen)
    choices = {c.fold.key: c for c in variety.choose(folds, cases_by_fold(project, log), gists, count, seed)}
    rows = rows_of(project, viewer, log, chosen, [choice.fold for choice in choices.values()])
    return [ProposedCase(row, choices[row.trace.fold].reason, _why(choices[row.trace.fold])) for row in rows]


def _why(choice: "PickedFold") -> str:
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
                before, after = dossiers.load(project, [trace.case, made[trace.key].key], runs=[log.run.key])
                _copy_gold(project, before, after)
                _copy_exposures(project, before, after)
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


def _copy_gold(project: Project, trace: Dossier, case: Dossier) -> None:
    """What a check has settled on the trace is carried over, so that nobody is asked it again."""
    gold, (old,), (new,) = final_gold(trace, tasks.load(project)), trace.answers, case.answers
    same = {claim.text: claim.key for claim in new.claims}
    claims = {None: None} | {claim.key: same[claim.text] for claim in old.claims if claim.text in same}
    author, copies = raters.ensure(project, raters.CASE_FILE, "file").key, []
    for item, value in gold.values.items():
        if gold.was_given(item) and item.claim in claims and item.source in (None, *case.pool):
            copy = replace(item, case=case.case.key, answer=item.answer and new.key, claim=claims[item.claim])
            copies.append(Label(copy, author, value, "carried"))
    labels.add(project, copies)
    if (points := working_list(trace)).state != "fallback":
        cases.add_point_lists(project, [replace(points, case=case.case.key)])


def _copy_exposures(project: Project, trace: Dossier, case: Dossier) -> None:
    """Whoever has seen labels on the trace is not blind on its copy."""
    key, answer = case.case.key, case.answers[0].key
    exposures.add(
        project, [Exposure(e.viewer, Step(key, e.step.answer and answer), e.judge) for e in trace.exposures]
    )
