"""Handing over gold, in our own format or a tool's, and the raw labels behind it."""

import json
from collections.abc import Iterable

from annotator.blindness.exposures import COMMAND, Viewer
from annotator.errors import Refused
from annotator.exporting import gold_lines, label_rows, releases
from annotator.exporting.files import Export
from annotator.formats.gold import SCHEMA, GoldLine
from annotator.formats.write import encoding
from annotator.formats.write.tool_formats import TARGETS, ExportContent, RunAnswer
from annotator.language import N_, _
from annotator.model.records import Chunk, Dossier
from annotator.store import Project, chunks, dossiers, runs
from annotator.store import releases as stored_releases

__all__ = ["LABEL_FORMATS", "TARGETS", "Export", "gold", "labels"]

LABEL_FORMATS = ("jsonl", "xlsx", "csv")
_UNANSWERED = N_("Cases with an empty answer, since “%(run)s” did not answer them: %(count)d.")
_NO_HISTORY = N_("Cases without their earlier turns, since this format has no place for them: %(count)d.")


def gold(
    project: Project,
    format: str = "jsonl",
    *,
    run: str | None = None,
    release: str | None = None,
    loaded: list[Dossier] | None = None,
) -> Export:
    """Today's final gold, or a release's. `run` adds that run's answers, in the formats that hold one."""
    _check_format(format, TARGETS)
    target = TARGETS[format]
    name, frozen_bytes = target.file, None
    beside = {SCHEMA.name: SCHEMA.read_bytes()} if format == "jsonl" else {}
    if release:
        frozen = releases.named(project, release)
        frozen_bytes = stored_releases.content(project, frozen)
        name = name.replace("gold", f"gold-{frozen.name}", 1)
        beside[f"gold-{frozen.name}.md"] = frozen.card.encode()
        lines, notes = [json.loads(line) for line in frozen_bytes.splitlines()], []
    else:
        found = gold_lines.collect(project, loaded)
        lines, notes = found.lines, found.notes()
    if target.needs_run and not run:
        run = next(
            (
                each.name
                for each in reversed(runs.load(project).values())
                if not (each.is_log or each.retired)
            ),
            None,
        )
        notes.append(
            _("The answers are those of the latest run, “%(run)s”.", run=run)
            if run
            else _("The project has no run, so the answers are left empty for you to fill in.")
        )
    answers = _answers(project, run) if run else {}
    offered = ExportContent(lines, answers, _corpus(project, lines) if format == "beir" else [])
    lines = [line for line in lines if target.holds(line, answers.get(line["id"]))]
    counts = {
        target.left_out: len(offered.lines) - len(lines),
        _UNANSWERED: sum(bool(run) and line["id"] not in answers for line in lines),
        _NO_HISTORY: sum(bool(line.get("history")) and not target.has_history for line in lines),
    }
    notes += [_(note, count=count, run=run) for note, count in counts.items() if count]
    notes += target.notes(offered)
    content = (
        frozen_bytes if frozen_bytes and format == "jsonl" else target.write(offered._replace(lines=lines))
    )
    return Export(name, content, len(lines), notes, frozenset(line["id"] for line in lines), beside)


def labels(
    project: Project, format: str = "jsonl", viewer: Viewer = COMMAND, *, everything: bool = False
) -> Export:
    _check_format(format, LABEL_FORMATS)
    rows, notes = label_rows.collect(project, viewer, everything=everything)
    if format == "jsonl":
        content = encoding.jsonl(rows)
    else:
        table = encoding.grid(rows, ("case_id", "task", "label", "rater"))
        content = encoding.csv_bytes(table) if format == "csv" else encoding.xlsx({"labels": table})
    return Export(f"labels.{format}", content, sum("label" in row for row in rows), notes)


def _check_format(format: str, known: Iterable[str]) -> None:
    if format not in known:
        raise Refused(
            _(
                "There is no format “%(name)s”. The formats are: %(known)s.",
                name=format,
                known=", ".join(known),
            )
        )


def _answers(project: Project, name: str) -> dict[str, RunAnswer]:
    run = runs.required(project, name)
    if run.is_log:
        raise Refused(_("“%(name)s” is a log, and logs are not exported.", name=name))
    return {
        dossier.case.id: RunAnswer(
            name, answer.text or "", [dossier.chunks[s] for s in answer.context if isinstance(s, int)]
        )
        for dossier in dossiers.load(project, runs=[run.key])
        for answer in dossier.answers
        if answer.run == run
    }


def _corpus(project: Project, lines: list[GoldLine]) -> list[Chunk]:
    """The whole of the version that the gold is for, since a retriever is tried on more than was graded."""
    keys = chunks.keys_by_version(project)
    key = keys.get(lines[0]["corpus_version"]) if lines else None
    return [chunk for chunk in chunks.in_corpus(project, key or min(keys.values())) if chunk.text]
