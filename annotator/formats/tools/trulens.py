"""TruLens: records with their feedback, and ground truth."""

from annotator.formats.read import cells
from annotator.formats.read.lines import Values
from annotator.formats.read.nesting import dig
from annotator.formats.tools.mapping import Tool, judgment, objects, on_chunk, on_claims, usual


def _feedback(theirs: Values, ours: Values) -> Values:
    """The passages have no column: they are found among the arguments of the metrics."""
    found: Values = {}
    judgments, passages = [], []
    for metric in [column.removesuffix("_calls") for column in theirs if column.endswith("_calls")]:
        judgments.append(_result(theirs, metric, theirs.get(metric)))
        for call in objects(theirs[f"{metric}_calls"]):
            context = dig(call, "args.context") or dig(call, "args.source") or []
            passages += context if isinstance(context, list) else [context]
            if isinstance(context, str) and "relevance" in metric.lower():
                judgments.append(on_chunk(_result(theirs, metric, call.get("ret")), context))
            if reasons := objects(dig(call, "meta.metadata.reasons")):
                reasons.sort(key=lambda reason: str(ours.get("answer")).find(str(reason.get("criteria"))))
                found = on_claims(_on_claim(theirs, metric, reason) for reason in reasons)
    seconds = cells.number(theirs.get("latency"))
    return {
        **found,
        "retrieved": list({str(passage): passage for passage in passages}.values()),
        "latency_ms": seconds and round(seconds * 1000, 3),
        "_judgments": judgments + found.get("_judgments", []),
    }


def _result(theirs: Values, metric: str, score: object, **fields: object) -> Values:
    direction = theirs.get(f"{metric} direction")
    lower_is_better = None if cells.is_blank(direction) else not cells.yes_no(direction)
    failed = cells.number(score) == -1
    return judgment("trulens", metric, None if failed else score, lower_is_better=lower_is_better, **fields)


def _on_claim(theirs: Values, metric: str, reason: Values) -> Values:
    fields = {"claim_text": reason.get("criteria"), "reason": reason.get("supporting_evidence")}
    return _result(theirs, metric, reason.get("score"), **fields)


def _expected_chunks(theirs: Values, ours: Values) -> Values:
    chunks = [c for c in objects(theirs.get("expected_chunks")) if cells.number(c.get("expect_score", 1))]
    return {"relevant_passages": [chunk.get("text") for chunk in chunks]}


TRULENS_RECORDS = Tool(
    "TruLens",
    lambda columns: {"record_id", "input", "output"} <= columns,
    {"case_id": "record_id", "question": usual("question", "input"), "answer": usual("answer", "output")},
    more=_feedback,
)
TRULENS_GOLD = Tool(
    "TruLens",
    lambda columns: "query" in columns and bool(columns & {"ground_truth_id", "expected_chunks"}),
    {"expected_answer": "expected_response"},
    payloads=("meta",),
    more=_expected_chunks,
)
