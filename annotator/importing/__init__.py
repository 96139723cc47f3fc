"""Putting a file's records into a project: all or nothing, and repeatable."""

from dataclasses import replace

from annotator.errors import Refused
from annotator.formats.parsed import CaseRef, ClaimRecord, Records
from annotator.formats.read.lines import digest_of
from annotator.importing import answers, cases, corpus, escapes, exported_labels, labels
from annotator.importing.batch import Batch, ImportOptions, Summary
from annotator.language import _
from annotator.store import Project, imports
from annotator.team import task_setup

__all__ = ["ImportOptions", "Summary", "add"]


def add(project: Project, records: Records, options: ImportOptions) -> Summary:
    if not (records.chunks or records.cases or records.answers or records.labels or records.point_lists):
        raise Refused(_("There is nothing in it to import."))
    try:
        return _write_once(project, records, options)
    except UnicodeEncodeError as error:
        words = error.object[max(error.start - 40, 0) : error.start].encode(errors="replace").decode()
        raise Refused(_("A text holds half of a character, after “%(words)s”.", words=words)) from None


def _write_once(project: Project, records: Records, options: ImportOptions) -> Summary:
    digest = digest_of(records.digest, replace(options, progress=None))
    claims = answers.split(records.answers)  # before the transaction, so that saves do not wait for it
    with project.writing():
        if imports.is_known(project, digest):
            return Summary(is_repeat=True)
        summary = _write(project, records, options, claims)
        if records.digest and not summary.left_out:
            imports.remember(project, digest)
    return summary


def _write(
    project: Project, records: Records, options: ImportOptions, claims: list[list[ClaimRecord]]
) -> Summary:
    summary = Summary(notes=list(records.notes))
    for name, task in records.tasks.items():
        task_setup.add_task(project, name, task.level, ",".join(task.scale), task.pass_from, task.question)
    if records.gold_corpus:
        options = replace(options, corpus=corpus.version_of_gold(project, records))
    corpus.add(project, records.chunks, options.version, summary)
    batch = Batch(project, options, summary)
    if records.escaped_ids:
        escapes.undo(batch, records)
    cases.add(batch, records.cases, of_run=bool(records.answers) and not records.gold_corpus)
    batch.open(_cases_named(records))
    answers.add(batch, records.answers, claims)
    exported_labels.add_claims(batch, records.edited_claims)
    if records.edited_claims or (records.answers and any(label.claim for label in records.labels)):
        batch.reload()
    cases.add_key_points(batch, records.cases)
    exported_labels.add_point_lists(batch, records.point_lists)
    labels.add(batch, records.labels)
    exported_labels.add(batch, records.labels)
    summary.notes += batch.sources.notes()
    if records.gold_corpus:
        corpus.carry_from(project, batch.corpus, summary)
    return summary


def _cases_named(records: Records) -> list[CaseRef]:
    named = [answer.case for answer in records.answers + records.edited_claims]
    named += [CaseRef(listed.case.id) for listed in records.point_lists]
    return named + [label.case for label in records.labels]
