"""The items that a case holds, and the values that follow from others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from annotator.model.corpus_versions import points_for
from annotator.model.records import Answer, Dossier, Item, Source
from annotator.model.tasks import EVIDENCE_LEVELS, FAIL, NOT_FACTUAL, PASS, Task

POOL_DEPTH = 50


class Derivation(NamedTuple):
    """`value` follows when some part has one of `some`, all have one of `every`, and one at most is `single`.

    Rules are data so that the labelling page can apply these very ones as the expert types.
    """

    value: str
    some: tuple[str, ...]
    every: tuple[str, ...] = ()
    single: str | None = None


_NOT_FULL = ("wrong", "partial", FAIL)
DERIVATIONS = {
    "doc_relevance": (
        Derivation("complete", ("complete",)),
        Derivation("partial", ("partial",)),
        Derivation(PASS, (PASS,)),
    ),
    "sufficiency": (
        Derivation("sufficient", ("full",)),
        Derivation("insufficient", _NOT_FULL, _NOT_FULL, "partial"),
    ),
    "faithfulness": (
        Derivation("unfaithful", ("contradicted", "unsupported", "partial", FAIL)),
        Derivation("faithful", ("supported", PASS), ("supported", PASS, NOT_FACTUAL)),
    ),
}
# Gold never calls a doc irrelevant for its pooled chunks alone. Raters are compared on that as well,
# or they could only ever be seen to agree.
RATER_DERIVATIONS = DERIVATIONS | {
    "doc_relevance": (
        *DERIVATIONS["doc_relevance"],
        *(Derivation(v, (v,)) for v in ("topical", "irrelevant", FAIL)),
    )
}


def follows(rules: Sequence[Derivation], parts: list[str | None]) -> str | None:
    present = set(parts)
    for value, some, every, single in rules:
        if (
            not present.isdisjoint(some)
            and (not every or present.issubset(every))
            and (not single or parts.count(single) <= 1)
        ):
            return value
    return None


def wholes(dossier: Dossier, corpus: int | None = None) -> dict[Item, list[Item]]:
    """Each item whose value can follow from others, with those parts. Chunks may be kept to one version."""
    case = dossier.case.key
    found: dict[Item, list[Item]] = {}
    for chunk in dossier.chunks.values():
        if chunk.doc_id and corpus in (None, chunk.corpus):
            doc = Item("doc_relevance", case, None, None, chunk.doc_id)
            found.setdefault(doc, []).append(Item("relevance", case, None, None, chunk.key))
    for answer in dossier.answers:
        claims = [Item("support", case, answer.key, claim.key) for claim in answer.claims]
        found[Item("faithfulness", case, answer.key)] = claims
        for claim in answer.claims:
            if claim.citations:
                cited = [Item("citation", case, answer.key, claim.key, source) for source in claim.citations]
                found[Item("sufficiency", case, answer.key, claim.key)] = cited
    return found


def derive(
    parts_of: Mapping[Item, list[Item]],
    values: Mapping[Item, str | None],
    rules: Mapping[str, Sequence[Derivation]],
) -> dict[Item, str]:
    """What follows from `values` for the wholes that have no value of their own."""
    derived = {}
    for whole, parts in parts_of.items():
        if values.get(whole) is None:
            given = list(map(values.get, parts))
            if any(given) and (value := follows(rules[whole.task], given)):
                derived[whole] = value
    return derived


def sources_seen(dossier: Dossier, answer: Answer) -> list[Source]:
    """The sources in the answer's context that have text to judge a claim by."""
    return [source for source in answer.context if dossier.text_of(source)]


def items_of(dossier: Dossier, task: Task) -> list[Item]:
    """The task's items in this case as it stands. People and judges label these same ones."""
    if task.level in EVIDENCE_LEVELS:
        return [Item(task.name, dossier.case.key, source=source) for source in _evidence(dossier, task)]
    answers = (answer for answer in dossier.answers if answer.text is not None)
    return [item for answer in answers for item in _answer_items(dossier, answer, task)]


def _evidence(dossier: Dossier, task: Task) -> Sequence[Source | None]:
    if task.level == "chunk":
        return [source for source in dossier.pool if isinstance(source, int)]
    if task.level == "doc":
        return [doc for doc in dict.fromkeys(map(dossier.doc_of, dossier.pool)) if doc]
    return [None]


def _answer_items(dossier: Dossier, answer: Answer, task: Task) -> Iterator[Item]:
    whole = Item(task.name, dossier.case.key, answer.key)
    if task.name in ("support", "faithfulness") and not sources_seen(dossier, answer):
        return
    if task.level == "answer":
        yield whole
    elif task.level == "point":
        yield from (replace(whole, point=point.id) for point in points_for(dossier, answer.key).points)
    elif task.level == "claim":
        claims = (claim for claim in answer.claims if claim.citations or task.name != "sufficiency")
        yield from (replace(whole, claim=claim.key) for claim in claims)
    else:
        cited = [(claim.key, source) for claim in answer.claims for source in claim.citations]
        for claim, source in [*cited, *((None, source) for source in answer.cited_as_whole)]:
            if task.name != "location" or _has_place(dossier, source):
                yield replace(whole, claim=claim, source=source)


def _has_place(dossier: Dossier, source: Source) -> bool:
    if isinstance(source, str):
        return False
    return bool(dossier.chunks[source].location) or dossier.chunks[source].start is not None


_WHOLE_OF = {"support": "faithfulness", "relevance": "doc_relevance", "citation": "sufficiency"}
_RELATED = _WHOLE_OF | {whole: part for part, whole in _WHOLE_OF.items()}


def with_whole(task: str) -> set[str]:
    """The task, and the one whose values follow from it."""
    return {task, _WHOLE_OF.get(task, task)}


def with_parts(task: str) -> set[str]:
    """The task, and the one that its values follow from."""
    return {task, *(part for part, whole in _WHOLE_OF.items() if whole == task)}


def related_tasks(task: str) -> list[str]:
    """The task, and the task of its whole or of its parts."""
    return [task, _RELATED.get(task, task)]


def passages_to_grade(answer: Answer) -> list[Source]:
    """The first results of each stage, and all that is cited."""
    ranked = (hit.source for hit in answer.retrieved[:POOL_DEPTH] + (answer.reranked or [])[:POOL_DEPTH])
    return list(dict.fromkeys([*ranked, *answer.context[:POOL_DEPTH], *answer.cited]))
