"""A project's gold as the lines of gold JSONL, in a stable order. Every other format is made from these."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

from msgspec.structs import asdict

from annotator.formats.gold import SCHEMA_VERSION, GoldLine, case_fields
from annotator.language import ngettext
from annotator.model.corpus_versions import as_answered
from annotator.model.gold import Gold, blind_gold, case_state, final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Answer, Chunk, Dossier, Hit, Item, KeyPoint, Place, Rater, Source
from annotator.model.reuse import can_reuse
from annotator.model.tasks import BUILT_IN, NOT_FACTUAL, Task
from annotator.store import Project, chunks, dossiers, raters, tasks

_NAMED = 5


@dataclass
class GoldSet:
    lines: list[GoldLine] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # case ids by reason

    def notes(self) -> list[str]:
        """How many cases and answers were left out, and why."""
        notes = []
        for reason, ids in self.left_out.items():
            cases = ", ".join(ids[:_NAMED]) + (", …" if len(ids) > _NAMED else "")
            notes.append(_left_out(reason, len(ids), cases))
        return notes


def _left_out(reason: str, count: int, ids: str) -> str:
    return {
        "no_gold": ngettext(
            "%(num)d case is left out because it has no gold yet: %(ids)s",
            "%(num)d cases are left out because they have no gold yet: %(ids)s",
            count,
            ids=ids,
        ),
        "disputed": ngettext(
            "%(num)d case is left out because it is disputed: %(ids)s",
            "%(num)d cases are left out because they are disputed: %(ids)s",
            count,
            ids=ids,
        ),
        "waiting": ngettext(
            "%(num)d case is left out because its evidence waits for review: %(ids)s",
            "%(num)d cases are left out because their evidence waits for review: %(ids)s",
            count,
            ids=ids,
        ),
        "answers": ngettext(
            "%(num)d answer is left out because it is disputed: %(ids)s",
            "%(num)d answers are left out because they are disputed: %(ids)s",
            count,
            ids=ids,
        ),
        "outdated": ngettext(
            "%(num)d answer was labelled on facts that have changed, "
            "so only the labels that still hold are exported: %(ids)s",
            "%(num)d answers were labelled on facts that have changed, "
            "so only the labels that still hold are exported: %(ids)s",
            count,
            ids=ids,
        ),
    }[reason]


def collect(project: Project, loaded: Iterable[Dossier] | None = None) -> GoldSet:
    with project.reading():
        known, people, versions = tasks.load(project), raters.load(project), chunks.versions(project)
        loaded = dossiers.load(project) if loaded is None else loaded
    found = GoldSet()
    for dossier in sorted(loaded, key=lambda dossier: dossier.case.id):
        gold = final_gold(dossier, known)
        reason: str = case_state(dossier, gold)
        if reason == "gold":
            outdated = _outdated(dossier, gold, known)
            values = {item: value for item, value in gold.values.items() if item not in outdated}
            case = _Case(dossier, replace(gold, values=values), known, people)
            for run in sorted({dossier.answer(item.answer or 0).run.name for item in outdated}):
                found.left_out["outdated"].append(f"{dossier.case.id} ({run})")
            if case.has_gold:
                found.lines.append(case.line(versions[dossier.corpus]))
                for answer in case.held_back:
                    found.left_out["answers"].append(f"{dossier.case.id} ({answer.run.name})")
                continue
        if gold.disputed and reason != "waiting":
            reason = "disputed"
        found.left_out[reason].append(dossier.case.id)
    return found


def _outdated(dossier: Dossier, gold: Gold, known: Mapping[str, Task]) -> set[Item]:
    """The labels that held an answer to earlier facts. Beside today's key points they would be false."""
    if not dossier.fact_changes:
        return set()
    today = working_list(dossier), _answerable(dossier, known)
    then = ((answer.key, as_answered(dossier, answer.key)) for answer in dossier.answers)
    old = {key for key, case in then if (working_list(case), _answerable(case, known)) != today}
    return {item for item in gold.values if item.answer in old and (item.point or item.task == "correctness")}


def _answerable(dossier: Dossier, known: Mapping[str, Task]) -> str | None:
    return final_gold(dossier, known).values.get(Item("answerable", dossier.case.key))


def source_fields(dossier: Dossier, source: Source) -> dict[str, Any]:
    """How a line or a row of labels names a chunk or a doc."""
    if isinstance(source, str):
        return {"doc_id": source}
    chunk = dossier.chunks[source]
    return {"chunk_id": chunk.id, "chunk_hash": chunk.hash, "doc_id": chunk.doc_id}


def point_fields(dossier: Dossier, point: KeyPoint) -> dict[str, Any]:
    evidence = [
        {
            "quote": q.text,
            **(source_fields(dossier, q.chunk) if q.chunk else {}),
            "start": q.start,
            "end": q.end,
        }
        for q in point.evidence
    ]
    return {**asdict(point), "terms": list(point.terms), "evidence": evidence}


def task_fields(task: Task) -> dict[str, Any]:
    return {"level": task.level, "scale": list(task.scale), "pass": task.pass_from, "question": task.question}


class _Case:
    def __init__(
        self, dossier: Dossier, gold: Gold, known: Mapping[str, Task], people: Mapping[int, Rater]
    ) -> None:
        self._dossier, self._gold, self._known, self._people = dossier, gold, known, people
        self._points = working_list(dossier)
        self._held = _holders(dossier, gold, known)
        self._used: set[Source] = {place[2] for place in self._held if place[0] is None and place[2]}
        disputed, labelled = {item.answer for item in gold.disputed}, {place[0] for place in self._held}
        answers = sorted(dossier.answers, key=lambda answer: answer.run.name)
        self.held_back = [answer for answer in answers if answer.key in disputed]
        self._answers = [answer for answer in answers if answer.key in labelled - disputed]
        self.has_gold = bool(None in labelled or self._answers or not self._points.is_empty)

    def line(self, version: str) -> GoldLine:
        case, points = self._dossier.case, self._points
        answers = list(map(self._answer, self._answers))
        self._used.update(quote.chunk for point in points.points for quote in point.evidence if quote.chunk)
        graded = self._chunks()
        docs = [
            {"id": doc, **self._labels(source=doc)}
            for doc in sorted(s for s in self._used if isinstance(s, str))
        ]
        own = self._labels()
        custom = sorted({task for held in self._held.values() for task in held["labels"]} - BUILT_IN.keys())
        return {
            "id": case.id,
            "question": case.question,
            **({"history": [asdict(turn) for turn in case.history]} if case.history else {}),
            "slice": case.slices,
            "source": case.source,
            "asker": case.asker,
            "expected_answer": points.expected_answer,
            "key_points": [point_fields(self._dossier, point) for point in points.points],
            "must_terms": list(points.must_terms),
            **case_fields(own["labels"], graded, docs),
            **own,
            "chunks": graded,
            "docs": docs,
            "answers": answers,
            **self._credit(None),
            "metadata": case.metadata,
            **({"tasks": {name: task_fields(self._known[name]) for name in custom}} if custom else {}),
            "corpus_version": version,
            "schema_version": SCHEMA_VERSION,
        }

    def _labels(
        self,
        answer: int | None = None,
        claim: int | None = None,
        source: Source | None = None,
        point: str | None = None,
    ) -> dict[str, Any]:
        return self._held.get((answer, claim, source, point)) or {"labels": {}}

    def _chunks(self) -> list[dict[str, Any]]:
        """A chunk that two corpus versions share stands once, as today's."""
        used = [self._dossier.chunks[source] for source in self._used if isinstance(source, int)]
        named: dict[tuple[str, str, str], Chunk] = {}
        for chunk in sorted(used, key=lambda chunk: chunk.corpus):
            named[chunk.id, chunk.hash or "", chunk.doc_id or ""] = chunk
        return [self._chunk(chunk) for _name, chunk in sorted(named.items())]

    def _chunk(self, chunk: Chunk) -> dict[str, Any]:
        fields = {
            "id": chunk.id,
            "hash": chunk.hash,
            "doc_id": chunk.doc_id,
            **self._labels(source=chunk.key),
        }
        for name in ("title", "location", "url", "start"):
            if (value := getattr(chunk, name)) is not None:
                fields[name] = value
        fields["text"] = chunk.text
        return fields

    def _answer(self, answer: Answer) -> dict[str, Any]:
        key, dossier = answer.key, self._dossier
        sources = {
            *(hit.source for hit in answer.retrieved + (answer.reranked or [])),
            *answer.context,
            *answer.cited,
        }
        self._used.update(source for source in sources if isinstance(source, int))
        names = {source: source_fields(dossier, source) for source in sources}

        def hits(given: list[Hit]) -> list[dict[str, Any]]:
            return [
                names[hit.source] if hit.score is None else {**names[hit.source], "score": hit.score}
                for hit in given
            ]

        def cited(claim: int | None, given: list[Source]) -> list[dict[str, Any]]:
            return [{**names[source], **self._labels(key, claim, source)} for source in given]

        return {
            "run": answer.run.name,
            "answer": answer.text,
            **self._labels(key),
            "claims": [
                {
                    "text": c.text,
                    "start": c.start,
                    "end": c.end,
                    **self._labels(key, c.key),
                    "citations": cited(c.key, c.citations),
                }
                for c in answer.claims
            ],
            "citations": cited(None, answer.citations),
            "key_points": [
                {"id": point.id, **self._labels(key, point=point.id)} for point in self._points.points
            ],
            "retrieved": hits(answer.retrieved),
            "reranked": None if answer.reranked is None else hits(answer.reranked),
            "context": [names[source] for source in answer.context],
            # Judges' scores are no gold, and would tell the next person what the judge thought.
            "trace": {name: value for name, value in answer.trace.items() if name != "scores"},
            **self._credit(key),
        }

    def _credit(self, answer: int | None) -> dict[str, list[str]]:
        """Who labelled the step and who ruled on it. Gold that was exported before keeps its people."""
        labels = [
            label for item, given in self._gold.labels.items() if item.answer == answer for label in given
        ]
        labelled = {label.rater for label in labels}
        decided = {decision.lead for item, decision in self._gold.rulings.items() if item.answer == answer}
        if answer is None:
            (decided if self._points.state == "merged" else labelled).add(self._points.rater)
        details = {label.detail for label in labels if label.origin == "fallback"}
        earlier = [json.loads(detail) for detail in details if detail]
        credit = {}
        for role, keys in (("labelled_by", labelled), ("decided_by", decided)):
            names = {self._people[key].name for key in keys if key and self._people[key].kind == "person"}
            credit[role] = sorted(names.union(*(detail.get(role, ()) for detail in earlier)))
        return credit


def _holders(dossier: Dossier, gold: Gold, known: Mapping[str, Task]) -> dict[Place, dict[str, Any]]:
    """The labels of each chunk, doc, claim and so on: final, derived and, where it differs, blind."""
    held: dict[Place, dict[str, Any]] = {}
    values = _with_struck(gold)
    blind = _given(blind_gold(dossier, known)) if _was_influenced(dossier) else values
    for item in sorted(values, key=attrgetter("task")):
        holder = held.get(place := item.place) or held.setdefault(place, {"labels": {}})
        value = holder["labels"][item.task] = values[item]
        if not gold.was_given(item):
            holder.setdefault("derived", []).append(item.task)
        elif blind.get(item) != value:
            holder.setdefault("blind_labels", {})[item.task] = blind.get(item)
    return held


def _with_struck(gold: Gold) -> dict[Item, str]:
    """Gold's values, and the word on each claim that is not factual."""
    if not gold.not_factual:
        return gold.values
    given = (item for item in (*gold.labels, *gold.rulings) if item.task == "support")
    return gold.values | {item: NOT_FACTUAL for item in given if item.claim in gold.not_factual}


def _given(gold: Gold) -> dict[Item, str]:
    return {item: value for item, value in _with_struck(gold).items() if gold.was_given(item)}


def _was_influenced(dossier: Dossier) -> bool:
    prompted = any(not decision.blind for decision in dossier.rulings)
    return (
        prompted
        or can_reuse(dossier)
        or any(not label.blind or label.origin == "carried" for label in dossier.labels)
    )
