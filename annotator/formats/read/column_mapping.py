"""From a table as it was saved to rows with our field names: the user's mapping, then any tool's."""

from collections.abc import Iterator
from dataclasses import replace

from annotator.errors import Refused
from annotator.formats import tools
from annotator.formats.parsed import Kind
from annotator.formats.read import cells
from annotator.formats.read.fields import FIELDS, dig, folded, match_columns
from annotator.formats.read.lines import Line, Table, at, refusal
from annotator.formats.read.options import ReadOptions
from annotator.formats.tools.mapping import Tool, Values
from annotator.language import _, ngettext


def understand(table: Table, kind: Kind, options: ReadOptions) -> Table:
    _check_mapping(table, kind, options)
    if is_qrels(table):
        return replace(table, lines=_qrels(table, kind, options))
    if kind == "corpus" and "_id" in table.lines[0].values and not options.columns:
        return _benchmark_corpus(table)
    named = options.columns.keys() & {"case_id", "question"}
    is_ours = kind == "corpus" or (kind == "labels" and (named or has_field(table, "label", "score")))
    tool = None if is_ours else tools.recognise(table)
    if not (tool or is_ours or options.columns):
        tools.refuse_side_file(table)
    if tool:
        return _through(tool, table, kind, options)
    if not options.columns:
        return table
    return replace(table, lines=[Line(where, _mapped(row, kind, options)) for where, row in table.lines])


def has_field(table: Table, *fields: str) -> bool:
    shapes = {tuple(line.values) for line in table.lines}
    return any(
        field in map(folded, shape) or field in _matched(shape) for shape in shapes for field in fields
    )


def _matched(shape: tuple[str, ...]) -> dict[str, str]:
    return match_columns("labels", tuple({folded(column): column for column in shape}.values()))


def is_qrels(table: Table) -> bool:
    columns = {folded(column) for column in table.lines[0].values}
    return columns in ({"query_id", "q0", "corpus_id", "grade"}, {"query_id", "corpus_id", "score"})


def _qrels(table: Table, kind: Kind, options: ReadOptions) -> list[Line]:
    if kind != "labels":
        raise refusal(table.name, _("These are qrels, which name no question. Import them as labels."))
    task = options.task or "relevance"
    graded = "doc_id" if task == "doc_relevance" else "chunk_id"
    fields = {"query_id": "case_id", "corpus_id": graded, "grade": "label", "score": "label"}
    return [
        Line(
            where,
            {"task": task} | {fields[folded(c)]: value for c, value in row.items() if folded(c) in fields},
        )
        for where, row in table.lines
    ]


def _benchmark_corpus(table: Table) -> Table:
    """BEIR's corpora have entries that are a title alone, and some with nothing at all."""
    lines = [
        Line(where, row if row.get("text") else {**row, "text": row.get("title")})
        for where, row in table.lines
    ]
    kept = [line for line in lines if not cells.is_blank(line.values["text"])]
    empty = len(lines) - len(kept)
    note = ngettext(
        "%(num)d entry without text was left out.", "%(num)d entries without text were left out.", empty
    )
    return Table(table.name, kept, [*table.notes, note] if empty else table.notes)


def _check_mapping(table: Table, kind: Kind, options: ReadOptions) -> None:
    for field, path in options.columns.items():
        if field not in FIELDS[kind]:
            known = ", ".join(FIELDS[kind])
            raise Refused(
                _("There is no field “%(field)s”. Choose from: %(known)s.", field=field, known=known)
            )
        if path and all(_chosen(row, path) is None for _where, row in table.lines):
            raise refusal(table.name, _("No row has anything under “%(column)s”.", column=path))


def _chosen(row: Values, path: str) -> object:
    if (found := dig(row, path)) is not None:
        return found
    return next((row[column] for column in row if folded(column) == folded(path)), None)


def _chosen_fields(row: Values, options: ReadOptions) -> Values:
    """An empty path leaves the field unfilled, whatever the file calls its columns."""
    return {field: _chosen(row, path) if path else None for field, path in options.columns.items()}


def _mapped(row: Values, kind: Kind, options: ReadOptions) -> Values:
    replaced = {
        column for field, column in match_columns(kind, tuple(row)).items() if field in options.columns
    }
    used = set(map(folded, options.columns.values()))
    kept = {
        column: value
        for column, value in row.items()
        if column not in replaced and folded(column) not in used
    }
    return kept | _chosen_fields(row, options)


def _through(tool: Tool, table: Table, kind: Kind, options: ReadOptions) -> Table:
    lines = []
    for where, theirs in tool.gather(table.lines) if tool.gather else table.lines:
        chosen = _chosen_fields(theirs, options)
        if chosen.keys() & {"id", "case_id"}:
            chosen |= {"case_id": chosen.pop("id", None) or chosen.get("case_id"), "_tool_id": False}
        with at(where):
            lines.append(Line(where, tools.our_row(tool, theirs, chosen)))
    notes = [*table.notes, _("Read as a file of %(tool)s.", tool=tool.name)]
    judged = any(
        j.get("_role") == "judge" and j["task"] for _where, row in lines for j in row.get("_judgments", ())
    )
    if kind == "labels":
        return Table(table.name, list(_labels(lines, options)), notes)
    if kind == "cases":
        return Table(table.name, [Line(where, _case(row, judged)) for where, row in lines], notes)
    # People's labels in a table of ARES are gold, unless its own results stand beside them.
    suggested = judged or tool.name != "ARES"
    unmatched = {metric for _where, row in lines for metric in _finish_run_row(row, suggested)}
    if unmatched := unmatched - {j.get("rater") for _where, row in lines for j in row["_judgments"]}:
        metrics = ", ".join(sorted(unmatched))
        notes.append(
            _("These scores match no task, and are only kept with each answer: %(metrics)s.", metrics=metrics)
        )
    return Table(table.name, lines, notes)


def _labels(lines: list[Line], options: ReadOptions) -> Iterator[Line]:
    """A tool's results join a run by question and answer, never by their place in the file."""
    for where, row in lines:
        case = {
            "case_id": None if row.get("_tool_id") else row.get("case_id"),
            "question": row.get("question"),
        }
        found = [judged for judged in row.get("_judgments", ()) if judged["task"]]
        if options.columns.keys() & {"label", "score"}:
            found = [{field: row[field] for field in options.columns}]
        yield from (Line(where, {**case, "_answer": row.get("answer"), **judged}) for judged in found)


def _case(row: Values, judged: bool) -> Values:
    of_runs = FIELDS["run"].keys() - FIELDS["cases"].keys() | {"_judgments"}
    case = {field: value for field, value in row.items() if field not in of_runs}
    graded = [j for j in row.get("_judgments", ()) if j["task"] == "relevance" and "_role" not in j]
    return {**case, "id": row.get("case_id"), "_suggested": judged, "_judgments": graded}


def _finish_run_row(row: Values, suggested: bool) -> Values:
    """Set aside the scores that match no task, and return them."""
    judgments = row.get("_judgments", [])
    scores = {j["rater"]: j["score"] for j in judgments if not j["task"] and not cells.is_blank(j["score"])}
    role = {"_role": "suggested" if suggested else "fallback"}
    row |= {
        "_judgments": [role | j for j in judgments if j["task"]],
        "_scores": {m: _as_number(s) for m, s in scores.items()},
    }
    if row.get("question"):
        row["_suggested"] = suggested
    else:
        row.pop("_tool_id", None)
    return scores


def _as_number(score: object) -> object:
    try:
        return cells.number(score)
    except Refused:
        return score
