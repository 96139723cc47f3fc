"""Ragas: data sets, results and experiments, under today's column names or those of 0.1."""

import re

from annotator.errors import Refused
from annotator.formats.read import cells
from annotator.formats.read.lines import Values
from annotator.formats.tools.mapping import Tool, judgment, other_columns

_PATHS = {
    "question": "user_input",
    "answer": "response",
    "retrieved": "retrieved_contexts contexts",
    "retrieved_chunk_ids": "retrieved_context_ids",
    "expected_answer": "reference ground_truth ground_truths",
    "relevant_chunk_ids": "reference_context_ids",
    "relevant_passages": "reference_contexts",
}
METRICS = {"faithfulness", "answer_relevancy", "context_recall", "context_precision"}
_METRIC = re.compile("context_|_score|similarity|sensitivity|nv_")


def _more(theirs: Values, ours: Values) -> Values:
    others = other_columns(theirs, _PATHS.values())
    results = {
        column: judgment("ragas", column, value) for column, value in others.items() if _is_score(value)
    }
    results = {column: found for column, found in results.items() if found["task"] or _METRIC.search(column)}
    if cells.structured(ours.get("retrieved")) == []:  # Ragas gives 0.0 here, though it judged nothing
        results = {
            c: {**result, "score": None} if "context" in c else result for c, result in results.items()
        }
    metadata = {column: value for column, value in others.items() if column not in results}
    source = {"source": "synthetic"} if theirs.get("synthesizer_name") else {}
    return {**metadata, **source, "_judgments": list(results.values())}


def _is_score(value: object) -> bool:
    try:
        cells.number(value)
    except Refused:
        return False
    return True


RAGAS = Tool(
    "Ragas",
    lambda columns: (
        bool(columns & {"user_input", "retrieved_contexts"})
        or bool(columns & {"contexts", "ground_truth"} and columns & METRICS)
        or {"question", "contexts", "ground_truth"} <= columns
    ),
    _PATHS,
    more=_more,
    hand_made=True,
)
