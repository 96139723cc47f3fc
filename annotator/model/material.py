"""What a judge is shown of an item. It never holds a label or the name of a run."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256

from annotator.language import N_
from annotator.model.corpus_versions import as_answered, points_for
from annotator.model.gold import final_gold
from annotator.model.items import sources_seen
from annotator.model.key_points import working_list
from annotator.model.records import Answer, Dossier, Item, Source
from annotator.model.tasks import EVIDENCE_LEVELS, Task
from annotator.text.blocks import reasoning, without_reasoning
from annotator.text.claims import lead_in

# Each piece is a field's name and a text. A field may have several pieces, or none.
Material = list[tuple[str, str]]

# In the order in which they are sent: what items share comes first, where a server can cache it.
FIELDS = {
    "history": N_("The conversation before the question"),
    "question": N_("The question"),
    "asker": N_("Who asks"),
    "passage": N_("The passages under judgement"),
    "context": N_("What the system saw"),
    "reference": N_("The key points and expected answer"),
    "answer": N_("The answer"),
    "cited_source": N_("The cited sources"),
    "key_point": N_("The key point under judgement"),
    "lead_in": N_("The claim's table header or list lead-in"),
    "claim": N_("The claim"),
}
_NEEDED_BY_LEVEL = {
    "answer": ["answer"],
    "claim": ["claim"],
    "citation": ["cited_source", "claim"],
    "point": ["answer", "key_point"],
}
_NEEDED_BY_TASK = {
    "support": ["context", "claim"],
    "sufficiency": ["cited_source", "claim"],
    "faithfulness": ["context", "answer"],
    "correctness": ["reference", "answer"],
}
_WITHOUT_CONTEXT = ("sufficiency", "correctness", "answer_relevance", "answered")


def needed_fields(task: Task) -> list[str]:
    """Without these there is nothing to judge."""
    return _NEEDED_BY_TASK.get(task.name) or _NEEDED_BY_LEVEL.get(task.level, ["passage"])


def possible_fields(task: Task) -> list[str]:
    about = [] if task.level in EVIDENCE_LEVELS else ["context", "answer"]
    reference = [] if task.name == "answerable" else ["reference"]  # it states this task's very gold
    return in_order(["question", "asker", *reference, *about, *_with_lead_in(needed_fields(task))])


def default_fields(task: Task) -> list[str]:
    fields = ["question", *_with_lead_in(needed_fields(task))]
    if task.name in ("answerable", "forbidden"):
        fields.append("asker")
    if task.level not in EVIDENCE_LEVELS:
        fields.append("answer")
    if task.level in ("answer", "claim") and task.name not in _WITHOUT_CONTEXT:
        fields.append("context")
    return in_order(fields)


def _with_lead_in(fields: list[str]) -> list[str]:
    return [*fields, "lead_in"] if "claim" in fields else fields


def in_order(fields: Iterable[str]) -> list[str]:
    return sorted(set(fields), key=list(FIELDS).index)


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _as_labelled(answer: Answer) -> str:
    """The answer without its reasoning, unless people were asked about that too, as 0.1.0 asked them."""
    text = answer.text or ""
    starts = [claim.start for claim in answer.claims + answer.replaced_claims if claim.start is not None]
    has_claims = any(begin <= start < end for begin, end in reasoning(text) for start in starts)
    return text if has_claims else without_reasoning(text)


class Materials:
    """The material of one case's items."""

    def __init__(self, dossier: Dossier, tasks: Mapping[str, Task]) -> None:
        self._dossier, self._tasks = dossier, tasks
        self._reference = cache(self._write_reference)

    def of(self, item: Item, fields: list[str]) -> Material | None:
        """None where a text that the task needs is missing: the judge could only guess."""
        if "question" in fields:  # a follow-up question means nothing without its conversation
            fields = ["history", *fields]
        texts = {field: [text for text in self._texts(item, field) if text] for field in fields}
        needed = needed_fields(self._tasks[item.task])
        if "reference" in needed and not texts["reference"]:
            # People then go by the passages too.
            needed, texts["context"] = ["context", "answer"], self._context(item)
        if not all(texts[field] for field in needed):
            return None
        if texts.get("answer") == texts.get("claim"):
            texts.pop("answer", None)
        return [(field, text) for field in in_order(texts) for text in texts[field]]

    def _texts(self, item: Item, field: str) -> Iterable[str | None]:
        case = self._dossier.case
        match field:
            case "question" | "asker":
                return [getattr(case, field)]
            case "history":
                return ["\n".join(f"{turn.role}: {turn.content}" for turn in case.history)]
            case "passage":
                return self._passages(self._dossier.pool if item.source is None else [item.source], item)
            case "context":
                return self._context(item)
            case "reference":
                return [self._reference(item.answer)]
            case "key_point":
                points = points_for(self._dossier, item.answer).points
                return [point.text for point in points if point.id == item.point]
        answer = self._answer(item)
        claim = next((claim for claim in answer.claims if claim.key == item.claim), None)
        if field == "cited_source":
            cited = claim.citations if claim and item.source is None else [item.source or ""]
            each = [self._passages([source], item) for source in cited]
            return [text for texts in each for text in texts] if all(each) else []
        if field == "lead_in":
            return [lead_in(answer.text or "", claim.start)] if claim else []
        return [claim.text if claim and field == "claim" else _as_labelled(answer)]

    def _answer(self, item: Item) -> Answer:
        return self._dossier.answer(item.answer or 0)

    def _context(self, item: Item) -> list[str]:
        return self._passages(sources_seen(self._dossier, self._answer(item)), item)

    def _passages(self, sources: Iterable[Source], item: Item) -> list[str]:
        """Each chunk's text under its name. A doc stands for those of its chunks that the case holds."""
        dossier = self._dossier
        held = self._answer(item).context if item.answer else dossier.pool
        keys = (
            key
            for source in sources
            for key in ([source] if isinstance(source, int) else held)
            if isinstance(key, int) and source in (key, dossier.doc_of(key))
        )
        chunks = (dossier.chunks[key] for key in dict.fromkeys(keys))
        return [
            f"Source: {', '.join(filter(None, [chunk.name, chunk.location]))}\n{chunk.text}"
            for chunk in chunks
            if chunk.text
        ]

    def _write_reference(self, answer: int | None) -> str:
        dossier = as_answered(self._dossier, answer)
        points = working_list(dossier)
        lines = [f"{'Required' if p.required else 'Optional'} key point: {p.text}" for p in points.points]
        terms = [*points.must_terms, *(term for p in points.points if p.required for term in p.terms)]
        lines += [f"Must appear exactly: {term}" for term in terms]
        if points.expected_answer:
            lines.append(f"Expected answer: {points.expected_answer}")
        answerable = Item("answerable", self._dossier.case.key)
        if final_gold(dossier, self._tasks).values.get(answerable) == "no":
            lines.append("This question should be refused.")
        return "\n".join(lines)
