"""The files of retrieval benchmarks: TREC runs, TREC RAG answers, and BEIR's queries."""

from annotator.errors import Refused
from annotator.formats.read import cells
from annotator.formats.read.fields import Row
from annotator.formats.read.lines import Line, Values, at
from annotator.formats.tools.mapping import Tool, grouped, objects
from annotator.language import _


def _rankings(lines: list[Line]) -> list[Line]:
    """Ordered as trec_eval does: by score, then by id, both falling. The rank is ignored."""
    hits = []
    for where, values in lines:
        with at(where):
            row = Row("labels", values)
            scored = row.need("score", cells.number), row.need("chunk_id", cells.name)
            case_id = row.need("case_id", cells.name)
        hits.append(Line(where, {"case_id": case_id, "tag": values.get("tag"), "scored": scored}))
    rankings = []
    for group in grouped(hits, lambda hit: (hit["case_id"], hit["tag"])):
        ranked = sorted((hit["scored"] for _where, hit in group), reverse=True)
        retrieved = [{"id": id, "score": score} for score, id in ranked]
        rankings.append(Line(group[0].where, {"case_id": group[0].values["case_id"], "retrieved": retrieved}))
    return rankings


def _sentences(theirs: Values, ours: Values) -> Values:
    references = cells.names(theirs.get("references") or [])
    claims = [
        {
            "text": cells.name(part.get("text", "")),
            "citations": [_cited(c, references) for c in part.get("citations") or ()],
        }
        for part in objects(theirs.get("answer"))
    ]
    cited = [source for claim in claims for source in claim["citations"]]
    return {
        "answer": " ".join(str(claim["text"]) for claim in claims),
        "claims": claims,
        "retrieved_chunk_ids": list(dict.fromkeys([*references, *cited])),
    }


def _cited(citation: object, references: list[str]) -> str:
    if not isinstance(citation, int):
        return cells.name(citation)
    if not 0 <= citation < len(references):
        raise Refused(
            _("Citation %(index)s is not among its references, which count from 0.", index=citation)
        )
    return references[citation]


TREC_RUN = Tool("TREC", lambda columns: {"q0", "rank", "tag"} <= columns, {}, gather=_rankings)
TREC_RAG = Tool(
    "TREC RAG",
    lambda columns: "answer" in columns and bool(columns & {"topic_id", "metadata.narrative_id"}),
    {"case_id": "topic_id metadata.narrative_id", "question": "topic metadata.narrative"},
    more=_sentences,
)
BEIR_QUERIES = Tool(
    "BEIR",
    lambda columns: (
        "text" in columns
        and bool(columns & {"_id", "id"})
        and not columns & {"question", "query", "title", "doc_id"}
    ),
    {"case_id": "_id", "question": "text"},
    payloads=("metadata",),
)
