"""Putting a file's records into a project: all or nothing, and repeatable."""

from annotator.errors import Refused
from annotator.formats.records import Records
from annotator.importing import answers, cases, corpus, labels
from annotator.importing.batch import Batch, ImportOptions, Summary
from annotator.language import _
from annotator.store import Project

__all__ = ["ImportOptions", "Summary", "add"]


def add(project: Project, records: Records, options: ImportOptions) -> Summary:
    if not (records.chunks or records.cases or records.answers or records.labels):
        raise Refused(_("There is nothing in it to import."))
    claims = answers.split(records.answers)  # before the transaction, so that saves do not wait for it
    summary = Summary(notes=list(records.notes))
    with project.writing():
        corpus.add(project, records.chunks, options.version or records.corpus_version, summary)
        batch = Batch(project, options, summary)
        cases.add(batch, records.cases)
        batch.open([answer.case for answer in records.answers] + [label.case for label in records.labels])
        answers.add(batch, records.answers, claims)
        cases.add_key_points(batch, records.cases)
        labels.add(batch, records.labels)
    return summary
