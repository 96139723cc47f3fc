"""Putting a file's records into a project: all or nothing, and repeatable."""

from dataclasses import replace

from msgspec import structs

from annotator.errors import Refused
from annotator.formats.digests import Chosen, digest_of
from annotator.formats.parsed import CaseRef, Records
from annotator.importing import (
    answers,
    cases,
    corpus,
    escapes,
    exported_labels,
    gold_lists,
    labels,
    logs,
    preview,
)
from annotator.importing.batch import Batch, ImportOptions
from annotator.importing.summary import Summary
from annotator.language import _
from annotator.model.records import Run
from annotator.store import Project, imports, journal, runs
from annotator.team import task_setup
from annotator.text.claims import Cut

__all__ = ["ImportOptions", "Summary", "add", "run_with_content"]


class _DryRun(Exception):
    """Leaves the transaction, which rolls it back."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary


def add(project: Project, records: Records, options: ImportOptions, *, dry_run: bool = False) -> Summary:
    """A dry run does the whole import and rolls it back, so its summary is exactly the import's."""
    if not (records.chunks or records.cases or records.answers or records.labels or records.point_lists):
        raise Refused(_("There is nothing in it to import."))
    try:
        if options.as_log:
            return logs.add(project, records, options, dry_run=dry_run)
        return _write_once(project, _with_run_names(records, options.run), options, dry_run)
    except _DryRun as tried:
        return tried.summary
    except UnicodeEncodeError as error:
        words = error.object[max(error.start - 40, 0) : error.start].encode(errors="replace").decode()
        raise Refused(_("A text holds half of a character, after “%(words)s”.", words=words)) from None


def run_with_content(project: Project, records: Records, options: ImportOptions) -> str | None:
    """The run that this same content was imported as, whatever the file was called."""
    names = (run.name for run in runs.load(project).values()) if records.answers else ()
    return next(
        (n for n in names if imports.is_known(project, _digest(records, replace(options, run=n)))), None
    )


def _digest(records: Records, options: ImportOptions) -> str:
    return digest_of(records.digest, Chosen(replace(options, progress=None, overwrite=False)))


def _with_run_names(records: Records, name: str | None) -> Records:
    """Each of a file's several systems is a run, called NAME-SYSTEM where the user gave a name."""
    systems = dict.fromkeys(answer.run for answer in records.answers)
    if records.gold_corpus or not any(systems):
        return records
    names = {system: system for system in systems}
    if name:
        names = {system: f"{name}-{system}" if system and len(systems) > 1 else name for system in systems}
    note = _(
        "The file holds several systems, and each is a run: %(runs).300s.",
        runs=", ".join(map(str, names.values())),
    )
    return structs.replace(
        records,
        answers=[structs.replace(answer, run=names[answer.run]) for answer in records.answers],
        labels=[structs.replace(label, run=names.get(label.run, label.run)) for label in records.labels],
        notes=[*records.notes, note] if len(systems) > 1 else records.notes,
    )


def _write_once(project: Project, records: Records, options: ImportOptions, dry_run: bool) -> Summary:
    digest = _digest(records, options)
    if log := _log_named(project, records, options):
        logs.unpack(project, log)
    cuts = answers.split(records.answers, options)  # before the transaction, so that saves do not wait
    with journal.recording(project, records.name):
        is_known = imports.is_known(project, digest)
        if is_known and not options.overwrite:
            return Summary(is_repeat=True)
        summary = Summary(notes=list(records.notes), is_dry_run=dry_run)
        if not is_known and (twin := run_with_content(project, records, options)):
            summary.notes.append(_("The run “%(run)s” was imported from this same content.", run=twin))
        batch = _write(project, records, options, cuts, summary)
        if dry_run:
            summary.first_cases = preview.first_cases(batch, records)
            raise _DryRun(summary)
        if records.digest and not summary.left_out and not is_known:
            imports.remember(project, digest)
    return summary


def _write(
    project: Project, records: Records, options: ImportOptions, cuts: list[Cut], summary: Summary
) -> Batch:
    for name, task in records.tasks.items():
        task_setup.add_task(project, name, task.level, ",".join(task.scale), task.pass_from, task.question)
    if records.gold_corpus:
        options = replace(options, corpus=corpus.version_of_gold(project, records))
    corpus.add(project, records.chunks, options.version, summary)
    log = _log_named(project, records, options)
    batch = Batch(project, options, summary, _runs_named(project, records, options), log.key if log else None)
    if records.escaped_ids:
        escapes.undo(batch, records)
    cases.add(batch, records.cases, of_run=bool(records.answers) and not records.gold_corpus)
    batch.open(_cases_named(records))
    answers.add(batch, records.answers, cuts)
    exported_labels.add_claims(batch, records.edited_claims)
    if records.edited_claims or (records.answers and any(label.claim for label in records.labels)):
        batch.reload()
    cases.add_key_points(batch, records.cases)
    exported_labels.add_point_lists(batch, records.point_lists)
    labels.add(batch, gold_lists.correct(batch, records.cases, records.labels))
    exported_labels.add(batch, records.labels)
    summary.notes += [*batch.remarks.notes(), *batch.sources.notes(), *preview.gaps(batch, records)]
    if records.gold_corpus:
        corpus.carry_from(project, batch.corpus, summary)
    return batch


def _log_named(project: Project, records: Records, options: ImportOptions) -> Run | None:
    """The log that a file of labels is about. Its ids are then those of the log's traces."""
    named = {row.run or options.run for row in records.labels} | {
        a.run or options.run for a in records.answers
    }
    log = next((run for run in runs.load(project).values() if run.is_log and run.name in named), None)
    if log and records.answers:
        raise Refused(_("“%(name)s” is a log. Give the run another name.", name=log.name))
    if log and len(named) > 1:
        raise Refused(_("Import the labels on the log “%(name)s” in a file of their own.", name=log.name))
    return log


def _runs_named(project: Project, records: Records, options: ImportOptions) -> set[str]:
    """Labels that name no run may mean any."""
    named = {options.run, *(answer.run for answer in records.answers + records.edited_claims)}
    named.update(label.run for label in records.labels)
    if not options.run and any(not r.run and r.role not in ("fallback", "suggested") for r in records.labels):
        named.update(run.name for run in runs.load(project).values() if not run.is_log)
    return {name for name in named if name}


def _cases_named(records: Records) -> list[CaseRef]:
    named = [answer.case for answer in records.answers + records.edited_claims]
    named += [CaseRef(listed.case.id) for listed in records.point_lists]
    named += [case.ref for case in records.cases]
    return named + [label.case for label in records.labels]
