"""A label is reused where all that its task looks at is the same text in the same case.

A reused label counts for scoring and export. It stays out of calibration, where it would count twice.
"""

from collections.abc import Hashable, Iterator, Mapping

from annotator.model.key_points import working_list
from annotator.model.records import Answer, Claim, Dossier, Item, Source
from annotator.model.tasks import EVIDENCE_LEVELS, NOT_FACTUAL, Task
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
    texts = [(item, keys) for answer in dossier.answers for item, keys in _items(dossier, answer, tasks)]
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


def _items(
    dossier: Dossier, answer: Answer, tasks: Mapping[str, Task]
) -> Iterator[tuple[Item, list[Hashable]]]:
    """The answer's items, each with keys for the text that its task looks at.

    The first key is the whole of it.
    """
    case, context = dossier.case.key, frozenset(_text(dossier, source) for source in answer.context)
    # An answer is held to the key points of its corpus version.
    whole = answer.text, answer.run.corpus
    for task in tasks.values():
        if task.level == "answer":
            sees_context = task.name not in ("correctness", "answer_relevance", "answered")
            has_points = task.name == "correctness" and not working_list(dossier).is_empty
            seen = context if sees_context or (task.name == "correctness" and not has_points) else None
            yield Item(task.name, case, answer.key), [(task.name, whole, seen)]
        elif task.level == "point":
            for point in working_list(dossier).points:
                yield Item(task.name, case, answer.key, point=point.id), [(task.name, whole, point.id)]
        elif task.level not in EVIDENCE_LEVELS:
            for claim in answer.claims + answer.replaced_claims:
                yield from _claim_items(dossier, answer, claim, task, context)
            if task.level == "citation":
                for source in answer.cited_as_whole:
                    yield (
                        Item(task.name, case, answer.key, None, source),
                        [(task.name, whole, _place(dossier, source))],
                    )


def _claim_items(
    dossier: Dossier, answer: Answer, claim: Claim, task: Task, context: frozenset[Hashable]
) -> Iterator[tuple[Item, list[Hashable]]]:
    words = without_markers(f"{lead_in(answer.text or '', claim.start)} {claim.text}")
    case, said = dossier.case.key, (task.name, "".join(words.split()))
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
