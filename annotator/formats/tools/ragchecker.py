"""RAGChecker: its input, and its output with a label for every claim against every chunk."""

from typing import Any

from annotator.formats.read import cells
from annotator.formats.read.lines import Values
from annotator.formats.tools.mapping import Tool, judgment, objects, on_chunk, on_claims

_LOWER_IS_BETTER = {"faithfulness": False, "hallucination": True}  # fixed by RAGChecker's source
_JUDGE = {"rater": "ragchecker", "_role": "judge"}


def _more(theirs: Values, ours: Values) -> Values:
    context = objects(theirs.get("retrieved_context"))
    chunks = [{"id": chunk.get("doc_id"), "text": chunk.get("text")} for chunk in context]
    claims, points = _statements(theirs.get("response_claims")), _statements(theirs.get("gt_answer_claims"))
    found = on_claims(
        {**_JUDGE, "claim_text": claim, "label": _support(labels)}
        for claim, labels in zip(claims, theirs.get("retrieved2response") or (), strict=False)
    )
    judgments = found["_judgments"]
    by_chunk = zip(*theirs.get("retrieved2answer") or (), strict=False)
    for chunk, labels in zip(chunks, by_chunk, strict=False):
        judgments.append(on_chunk({**_JUDGE, "label": "pass" if "Entailment" in labels else "fail"}, chunk))
    for point, relation in zip(points, theirs.get("response2answer") or (), strict=False):
        label = "covered" if relation == "Entailment" else "missing"
        judgments.append({**_JUDGE, "task": "coverage", "key_point": point, "label": label})
    for metric, score in (theirs.get("metrics") or {}).items():
        # With no claims or no chunks it writes 0.0, though it judged nothing.
        score = score if claims and chunks else None
        judgments.append(judgment("ragchecker", metric, score, lower_is_better=_LOWER_IS_BETTER.get(metric)))
    return {**found, "retrieved": chunks, "key_points": points}


def _statements(claims: Any) -> list[str]:
    """A claim is a triple of subject, predicate and object."""
    return [" ".join(map(cells.name, c)) if isinstance(c, list) else cells.name(c) for c in claims or ()]


def _support(labels: list[str]) -> str:
    if "Entailment" in labels:
        return "supported"
    return "contradicted" if "Contradiction" in labels else "unsupported"


RAGCHECKER = Tool(
    "RAGChecker",
    lambda columns: {"query", "gt_answer"} <= columns,
    {"expected_answer": "gt_answer"},
    more=_more,
)
