"""ARES: a table with one row for each query and document, people's labels and its own predictions."""

from annotator.formats.read import cells
from annotator.formats.read.fields import folded
from annotator.formats.read.lines import Line, Values
from annotator.formats.tools.mapping import Tool, grouped, on_chunk

TASKS = {
    "context_relevance": "relevance",
    "answer_faithfulness": "faithfulness",
    "answer_relevance": "answer_relevance",
}
_GRADES = {
    "relevance": ("irrelevant", "complete"),
    "faithfulness": ("unfaithful", "faithful"),
    "answer_relevance": ("off_topic", "direct"),
}


def _queries(lines: list[Line]) -> list[Line]:
    lines = [Line(where, {folded(column): value for column, value in row.items()}) for where, row in lines]
    queries = []
    for rows in grouped(lines, lambda row: row.get("query")):
        # A second answer to one query stays a row of its own, which the import then refuses by its line.
        with_answer = [row for row in rows if not cells.is_blank(row.values.get("answer"))]
        answered = grouped(with_answer, lambda row: row["answer"])
        first = answered[0][0] if answered else rows[0]
        queries.append(Line(first.where, {**first.values, "rows": [row.values for row in rows]}))
        queries += [Line(same[0].where, {**same[0].values, "rows": []}) for same in answered[1:]]
    return queries


def _more(theirs: Values, ours: Values) -> Values:
    rows = theirs["rows"]
    documented = [row for row in rows if not cells.is_blank(row.get("document"))]
    judgments = []
    for name, task in TASKS.items():
        for column in filter(theirs.__contains__, (f"{name}_label", f"ares_{name}_prediction")):
            if task == "relevance":
                judgments += [
                    on_chunk(label, row["document"])
                    for row in documented
                    for label in _label([row], column, task)
                ]
            else:
                judgments += _label(rows, column, task)
    return {"retrieved": list(dict.fromkeys(row["document"] for row in documented)), "_judgments": judgments}


def _label(rows: list[Values], column: str, task: str) -> list[Values]:
    """One label where the rows agree. An answer that is faithful to one document and not another has none."""
    passes = {_passes(row.get(column)) for row in rows} - {None}
    if column.endswith("_prediction"):
        label = ("pass" if passes.pop() else "fail") if len(passes) == 1 else None
        return [{"task": task, "label": label, "rater": "ares", "_role": "judge"}]
    return [{"task": task, "label": _GRADES[task][bool(passes.pop())]}] if len(passes) == 1 else []


def _passes(written: object) -> bool | None:
    """1 or 0, or `[[Yes]]` as in its few-shot files."""
    value = written.strip("[] ") if isinstance(written, str) else written
    number = cells.number(value) if str(value).casefold() not in ("yes", "no") else value
    return None if number is None else cells.yes_no(number)


ARES = Tool(
    "ARES",
    lambda columns: (
        "query" in columns
        and any(f"{name}_label" in columns or f"ares_{name}_prediction" in columns for name in TASKS)
    ),
    {},
    more=_more,
    gather=_queries,
)
