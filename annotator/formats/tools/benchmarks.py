"""The files of retrieval benchmarks: TREC runs, TREC RAG answers, and BEIR's queries."""

from annotator.errors import Refused
from annotator.formats import cells
from annotator.formats.lines import Line, at
from annotator.formats.tools.mapping import Tool, Values, grouped, objects
from annotator.language import _


def _rankings(lines: list[Line]) -> list[Line]:
    rankings = []
    for hits in grouped(lines, lambda hit: (hit["query-id"], hit["tag"])):
        ranked = [{"id": hit["corpus-id"], "score": score} for score, hit in _by_score(hits)]
        rankings.append(Line(hits[0].where, {"case_id": hits[0].values["query-id"], "retrieved": ranked}))
    return rankings


def _by_score(hits: list[Line]) -> list[tuple[float, Values]]:
    """As trec_eval orders them: by score, then by id, both falling. The rank is ignored."""
    scored = []
    for where, hit in hits:
        with at(where):
            scored.append((cells.number(hit["score"]) or 0.0, hit))
    return sorted(scored, key=lambda pair: (pair[0], pair[1]["corpus-id"]), reverse=True)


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
