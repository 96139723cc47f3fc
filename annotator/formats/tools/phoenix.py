"""Phoenix: spans, evaluated data frames, experiments and data sets."""

import re

from annotator.formats.read import cells
from annotator.formats.read.lines import Line, Values
from annotator.formats.read.nesting import dig
from annotator.formats.tools.mapping import Tool, grouped, judgment, objects, usual

_FLAT_DOCUMENT = re.compile(r"retrieval\.documents\.(\d+)\.(.+)")
_OF_EXAMPLES = {"id", "input", "output", "metadata", "splits"}
_LOWER_IS_BETTER = {"maximize": False, "minimize": True}


def _traces(lines: list[Line]) -> list[Line]:
    """The root span has the question and the answer, and the retrievers' spans the passages."""
    traces = []
    for spans in grouped(lines, lambda span: dig(span, "context.trace_id")):
        spans.sort(key=lambda span: str(span.values.get("start_time")))
        root = next((span for span in spans if cells.is_blank(span.values.get("parent_id"))), spans[0])
        passages = [document for span in spans for document in _documents(span.values)]
        traces.append(Line(root.where, {**root.values, "retrieved": passages}))
    return sorted(traces, key=lambda trace: str(trace.values.get("start_time")))


def _documents(span: Values) -> list[Values]:
    flat: dict[int, Values] = {}
    attributes = span.get("attributes")
    for key, value in attributes.items() if isinstance(attributes, dict) else ():
        if part := _FLAT_DOCUMENT.fullmatch(key):
            flat.setdefault(int(part[1]), {})[part[2]] = value
    documents = objects(dig(span, "attributes.retrieval.documents")) or [flat[n] for n in sorted(flat)]
    return [{key.removeprefix("document."): value for key, value in item.items()} for item in documents]


def _results(theirs: Values, ours: Values) -> Values:
    results = objects(theirs.get("annotations"))
    for column in theirs:
        if annotation := re.fullmatch(r"annotation_(.+)_score", column):
            prefix = f"annotation_{annotation[1]}_"
            parts = {c.removeprefix(prefix): value for c, value in theirs.items() if c.startswith(prefix)}
            results.append({**parts, "name": annotation[1]})
        elif column.endswith("_execution_details"):
            name = column.removesuffix("_execution_details")
            score = next(iter(objects(theirs.get(f"{name}_score"))), {})
            error = "; ".join(dig(theirs[column], "exceptions") or ())
            results.append({"error": error, **score, "name": name})
    by_judges = [result for result in results if result.get("annotator_kind") != "HUMAN"]
    return {"_judgments": list(map(_judgment, by_judges))}


def _judgment(result: Values) -> Values:
    return judgment(
        "phoenix",
        cells.name(result.get("name")),
        result.get("score"),
        result.get("label"),
        reason=result.get("explanation") or result.get("error"),
        lower_is_better=_LOWER_IS_BETTER.get(str(result.get("direction"))),
    )


PHOENIX_SPANS = Tool(
    "Phoenix",
    lambda columns: "span_kind" in columns,
    {
        "case_id": "context.trace_id",
        "question": usual("question", "attributes.input.value"),
        "answer": usual("answer", "attributes.output.value"),
    },
    more=_results,
    gather=_traces,
)
PHOENIX_RESULTS = Tool(
    "Phoenix",
    lambda columns: (
        {"input", "output"} <= columns
        and any(c in ("example_id", "context.span_id") or c.endswith("_execution_details") for c in columns)
    ),
    {
        "case_id": "example_id context.trace_id context.span_id",
        "question": usual("question", "input"),
        "answer": usual("answer", "output"),
        "retrieved": usual("retrieved", "output") + " context",
        "expected_answer": usual("expected_answer", "reference_output"),
    },
    payloads=("input", "output", "reference_output", "metadata"),
    more=_results,
)
PHOENIX_DATASET = Tool(
    "Phoenix",
    lambda columns: (
        "question" not in columns
        and (
            {"input", "output", "metadata"} <= {c.partition(".")[0] for c in columns} <= _OF_EXAMPLES
            or "node_id" in columns
        )
        and any(column.partition(".")[0] == "input" for column in columns)
    ),
    {
        "case_id": "id",
        "question": usual("question", "input"),
        "expected_answer": usual("expected_answer", "output"),
    },
    payloads=("input", "output", "metadata"),
)
