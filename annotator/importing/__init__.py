"""Putting a file's records into a project: all or nothing, and repeatable."""

from annotator import guidelines
from annotator.errors import Refused
from annotator.formats.records import CaseRef, Records
from annotator.importing import answers, cases, corpus, escapes, history, labels
from annotator.importing.batch import Batch, ImportOptions, Summary
from annotator.language import _
from annotator.store import Project

__all__ = ["ImportOptions", "Summary", "add"]


def add(project: Project, records: Records, options: ImportOptions) -> Summary:
    if not (records.chunks or records.cases or records.answers or records.labels or records.point_lists):
        raise Refused(_("There is nothing in it to import."))
    try:
        return _write(project, records, options)
    except UnicodeEncodeError as error:
        words = error.object[max(error.start - 40, 0) : error.start].encode(errors="replace").decode()
        raise Refused(_("A text holds half of a character, after “%(words)s”.", words=words)) from None


def _write(project: Project, records: Records, options: ImportOptions) -> Summary:
    claims = answers.split(records.answers)  # before the transaction, so that saves do not wait for it
    summary = Summary(notes=list(records.notes))
    with project.writing():
        for name, task in records.tasks.items():
            guidelines.add_task(
                project, name, task.level, ",".join(task.scale), task.pass_from, task.question
            )
        if records.gold_corpus:
            corpus.name_version(project, records.gold_corpus)
        corpus.add(project, records.chunks, options.version, summary)
        batch = Batch(project, options, summary)
        if records.escaped_ids:
            escapes.undo(batch, records)
        cases.add(batch, records.cases)
        batch.open(_cases_named(records))
        answers.add(batch, records.answers, claims)
        history.add_claims(batch, records.edited_claims)
        if records.edited_claims or (records.answers and any(label.claim for label in records.labels)):
            batch.reload()
        cases.add_key_points(batch, records.cases)
        history.add_point_lists(batch, records.point_lists)
        labels.add(batch, records.labels)
        history.add(batch, records.labels)
    return summary


def _cases_named(records: Records) -> list[CaseRef]:
    named = [answer.case for answer in records.answers + records.edited_claims]
    named += [CaseRef(listed.case.id) for listed in records.point_lists]
    return named + [label.case for label in records.labels]
