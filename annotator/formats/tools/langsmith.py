"""LangSmith: the data frame of an evaluation, and a data set's examples."""

from dataclasses import replace

from annotator.formats.read import cells
from annotator.formats.read.lines import Line, Values
from annotator.formats.read.nesting import dig
from annotator.formats.tools.mapping import Tool, grouped, judgment, usual


def _feedback(theirs: Values, ours: Values) -> Values:
    scores = {
        column.partition(".")[2]: value for column, value in theirs.items() if column.startswith("feedback.")
    }
    return {"_judgments": [judgment("langsmith", metric, score) for metric, score in scores.items()]}


def _has(columns: set[str], *prefixes: str) -> bool:
    return any(column.startswith(prefixes) for column in columns)


LANGSMITH_RESULTS = Tool(
    "LangSmith",
    lambda columns: _has(columns, "inputs.", "input.") and _has(columns, "outputs.", "feedback."),
    {
        "case_id": "example_id",
        "question": usual("question", "inputs", "input"),
        "answer": usual("answer", "outputs"),
        "retrieved": usual("retrieved", "outputs"),
        "expected_answer": usual("expected_answer", "reference"),
    },
    payloads=("inputs", "outputs", "reference", "metadata"),
    more=_feedback,
)
LANGSMITH_EXAMPLES = Tool(
    "LangSmith",
    lambda columns: "inputs" in columns and not columns & {"question", "query", "run_type"},
    {"question": usual("question", "inputs"), "expected_answer": usual("expected_answer", "outputs")},
    payloads=("inputs", "outputs", "metadata"),
)


def _traces(lines: list[Line]) -> list[Line]:
    """The root run has the question and the answer, and a retriever's run the passages."""
    traces = []
    for runs in grouped(lines, lambda run: run.get("trace_id")):
        root = next((run for run in runs if not run.values.get("parent_run_id")), runs[0])
        retrievers = [run.values for run in runs if run.values.get("run_type") == "retriever"]
        found = [dig(run, "outputs.documents") or dig(run, "outputs.output") for run in retrievers]
        passages = [passage for documents in found if isinstance(documents, list) for passage in documents]
        stats = cells.structured(root.values.get("feedback_stats"))
        stats = stats if isinstance(stats, dict) else {}
        feedback = {f"feedback.{key}": dig(stats[key], "avg") for key in stats}
        traces.append(Line(root.where, {**root.values, **feedback, "retrieved": passages or None}))
    return traces


LANGSMITH_TRACES = replace(
    LANGSMITH_RESULTS,
    recognises=lambda columns: {"trace_id", "run_type"} <= columns,
    paths={**LANGSMITH_RESULTS.paths, "case_id": "trace_id"},
    gather=_traces,
)
