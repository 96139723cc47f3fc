"""Tables for people: gold to read, and templates to fill in. Their sheets import as they are."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from annotator.errors import Refused
from annotator.formats.gold import GoldLine
from annotator.formats.parsed import Kind
from annotator.formats.read import cells
from annotator.formats.read.fields import DOC_LISTS
from annotator.formats.write.encoding import excerpt, grid, xlsx

LIST_FIELDS = ("must_terms", "relevant_chunk_ids", *DOC_LISTS)
_QUESTION = "How many leave days carry over?"
_PASSAGE = "At most five days carry over, until 31 March."
TEMPLATES: dict[Kind, dict[str, object]] = {
    "cases": {
        "id": "example-1",
        "question": _QUESTION,
        "slice": "leave",
        "expected_answer": "Five days, until 31 March.",
        "key_points": "At most five days carry over.\nThey lapse on 31 March.",
        "relevant_doc_ids": "leave-policy",
        "should_refuse": "no",
    },
    "corpus": {
        "id": "leave-policy-3",
        "text": _PASSAGE,
        "doc_id": "leave-policy",
        "title": "Leave policy",
        "location": "p. 2",
    },
    "run": {
        "case_id": "example-1",
        "question": _QUESTION,
        "answer": "Five days carry over. [1]",
        "retrieved_chunk_ids": "leave-policy-3\nleave-policy-4",
        "citations": "leave-policy-3",
    },
    "labels": {
        "case_id": "example-1",
        "task": "correctness",
        "label": "partial",
        "rater": "",
        "reason": "It omits the deadline.",
    },
}


def template(kind: Kind) -> bytes:
    return xlsx({kind: grid([TEMPLATES[kind]])})


def workbook(lines: list[GoldLine]) -> bytes:
    chunks = [
        {
            "case_id": line["id"],
            "chunk_id": chunk["id"],
            "doc_id": chunk["doc_id"],
            **chunk["labels"],
            "text": excerpt(chunk["text"]),
        }
        for line in lines
        for chunk in line["chunks"]
        if chunk["labels"]
    ]
    answers = [
        {
            "case_id": line["id"],
            "question": line["question"],
            "run": a["run"],
            "answer": excerpt(a["answer"]),
            **a["labels"],
        }
        for line in lines
        for a in line["answers"]
    ]
    claims = [claim for line in lines for claim in _claims(line)]
    others = {"chunks": chunks, "answers": answers, "claims": claims}
    return xlsx({"cases": cases(lines), **{name: grid(rows) for name, rows in others.items() if rows}})


def cases(lines: list[GoldLine]) -> list[list[Any]]:
    return grid(list(map(_case, lines)), ("id", "question"))


def _case(line: GoldLine) -> dict[str, Any]:
    points = [
        p["text"] if p["required"] else {"text": p["text"], "required": False} for p in line["key_points"]
    ]
    return {
        "id": line["id"],
        **({"history": line["history"]} if line.get("history") else {}),
        "question": line["question"],
        "slice": _listed(line["slice"], cells.names),
        "asker": line["asker"],
        "should_refuse": {True: "yes", False: "no"}.get(line["should_refuse"]),
        "expected_answer": line["expected_answer"],
        "key_points": _listed(points, cells.sentences),
        **{field: _listed(line[field], cells.names) for field in LIST_FIELDS},
    }


def _listed(items: list[Any], read: Callable[[str], list[Any]]) -> object:
    """One item a line, unless that would read back as another list."""
    typed = "\n".join(map(str, items))
    with suppress(Refused):
        if read(typed) == items:
            return typed
    return items


def _claims(line: GoldLine) -> Iterator[dict[str, Any]]:
    for answer in line["answers"]:
        for claim in answer["claims"]:
            cited = (
                f"{c.get('chunk_id') or c['doc_id']}: {c['labels'].get('citation', '–')}"
                for c in claim["citations"]
            )
            yield {
                "case_id": line["id"],
                "run": answer["run"],
                "claim": excerpt(claim["text"]),
                **claim["labels"],
                "citations": "\n".join(cited),
            }
