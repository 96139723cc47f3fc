"""A label is reused where all that its task looks at is the same text in the same case.

A reused label counts for scoring and export. It stays out of calibration, where it would count twice.
"""

from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache

from annotator.model.corpus_versions import points_for
from annotator.model.records import Answer, Claim, Dossier, Item, Source
from annotator.model.tasks import NOT_FACTUAL, Task
from annotator.text.claims import lead_in
from annotator.text.markers import without_markers


def can_reuse(dossier: Dossier) -> bool:
    return len(dossier.answers) > 1 or any(answer.replaced_claims for answer in dossier.answers)


def donors(
    dossier: Dossier, tasks: Mapping[str, Task], settled: Mapping[Item, str | None]
) -> dict[Item, Item]:
    """For each item without a value, a settled item on the same text. `settled` may hold replaced claims.

    Where people gave the same text two values, or dispute it, nothing is reused.
    """
    by_text: dict[Hashable, list[Item]] = {}
    labelled = [tasks[name] for name in sorted({item.task for item in settled if item.answer})]
    texts = [(item, keys) for answer in dossier.answers for item, keys in _items(dossier, answer, labelled)]
    for item, keys in texts:
        if item in settled:
            for key in _vouched_for(dossier, item, keys, settled):
                by_text.setdefault(key, []).append(item)
    found = {}
    for item, keys in texts:
        if item not in settled:
            same = next((by_text[key] for key in keys if key in by_text), [])
            values = {settled[other] for other in same}
            if len(values) == 1 and None not in values:
                found[item] = same[0]
    return found


def _vouched_for(
    dossier: Dossier, item: Item, keys: list[Hashable], settled: Mapping[Item, str | None]
) -> Iterator[Hashable]:
    """A supported claim stays supported beside the passage that fully backed it, whatever else was seen."""
    yield keys[0]
    if item.task == "support" and settled[item] == NOT_FACTUAL:
        yield keys[1]
    if item.task == "support" and settled[item] == "supported" and item.answer:
        context = dossier.answer(item.answer).context
        for source, key in zip(context, keys[2:], strict=True):
            if settled.get(Item("citation", item.case, item.answer, item.claim, source)) == "full":
                yield key


def _items(dossier: Dossier, answer: Answer, tasks: list[Task]) -> Iterator[tuple[Item, list[Hashable]]]:
    """The answer's items, each with keys for the text that its task looks at.

    The first key is the whole of it.
    """
    case, context = dossier.case.key, frozenset(_text(dossier, source) for source in answer.context)
    # An answer is held to the key points of its corpus version.
    whole = answer.text, answer.run.corpus
    points = points_for(dossier, answer.key)
    claims = {claim.key: claim for claim in answer.claims + answer.replaced_claims}
    words = {key: _words(answer.text or "", claim.text, claim.start) for key, claim in claims.items()}
    for task in tasks:
        if task.level == "answer":
            # Without key points, people judge correctness by the passages.
            ignores_context = task.name in ("answer_relevance", "answered") or (
                task.name == "correctness" and not points.is_empty
            )
            yield (
                Item(task.name, case, answer.key),
                [(task.name, whole, None if ignores_context else context)],
            )
        elif task.level == "point":
            for point in points.points:
                yield Item(task.name, case, answer.key, point=point.id), [(task.name, whole, point.id)]
        else:
            for key, claim in claims.items():
                yield from _claim_items(dossier, answer, claim, task, (task.name, words[key]), context)
            for source in answer.cited_as_whole if task.level == "citation" else ():
                yield (
                    Item(task.name, case, answer.key, None, source),
                    [(task.name, whole, _place(dossier, source))],
                )


@lru_cache(maxsize=4096)
def _words(answer: str, claim: str, start: int | None) -> str:
    """A claim's words with its table's header or its list's lead-in. Markers change with every ranking."""
    return "".join(without_markers(f"{lead_in(answer, start)} {claim}").split())


def _claim_items(
    dossier: Dossier, answer: Answer, claim: Claim, task: Task, said: Hashable, context: frozenset[Hashable]
) -> Iterator[tuple[Item, list[Hashable]]]:
    case = dossier.case.key
    if task.level == "citation":
        for source in claim.citations:
            cited = _text(dossier, source) if task.name == "citation" else _place(dossier, source)
            yield Item(task.name, case, answer.key, claim.key, source), [(said, cited)]
    elif task.name == "support":
        beside = [(said, "beside", _text(dossier, source)) for source in answer.context]
        yield Item(task.name, case, answer.key, claim.key), [(said, context), said, *beside]
    elif claim.citations or task.name != "sufficiency":
        cited = frozenset(_text(dossier, source) for source in claim.citations)
        yield (
            Item(task.name, case, answer.key, claim.key),
            [(said, cited, task.name != "sufficiency" and context)],
        )


def _text(dossier: Dossier, source: Source) -> Hashable:
    """A chunk is known by its words. A doc, or a chunk without text, is known by its name in its corpus."""
    return source if isinstance(source, str) else dossier.chunks[source].hash or source


def _place(dossier: Dossier, source: Source) -> Hashable:
    return source if isinstance(source, str) else (_text(dossier, source), dossier.chunks[source].location)
