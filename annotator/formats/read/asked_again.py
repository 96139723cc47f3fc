"""A file may hold one question several times: for several systems, or with another answer each time."""

from collections import Counter

from msgspec.structs import replace

from annotator.formats.parsed import CaseRef, Records
from annotator.language import _
from annotator.text.words import normalised


def number_answers(records: Records) -> None:
    """Give each system its run. A question without an id becomes a further case for each other answer."""
    _by_model(records)
    has_history = any(answer.case.history for answer in records.answers)
    expected = {case.where: normalised(case.expected_answer) for case in records.cases}
    earlier: dict[tuple[CaseRef, str | None], dict[object, int]] = {}
    for answer in (answer for answer in records.answers if answer.case.id is None):
        # Where other rows have a history, this one begins a conversation.
        ref = replace(answer.case, history=answer.case.history or (() if has_history else None))
        passages = [(hit.id, hit.text, hit.doc_id) for hit in answer.retrieved]
        others = earlier.setdefault((_as_matched(ref), answer.run), {})
        gist = (answer.text, repr(answer.claims), expected.get(answer.where), *passages)
        repeat = others.setdefault(gist, len(others))
        answer.case = replace(ref, repeat=repeat)
    of_row = {answer.where: answer for answer in records.answers}
    for case in records.cases:
        case.history, case.repeat = of_row[case.where].case.history, of_row[case.where].case.repeat
    for label in records.labels:
        label.case, label.run = of_row[label.where].case, of_row[label.where].run


def number_cases(records: Records) -> None:
    """The same for each other expected answer. A row that has none belongs to the case above it."""
    earlier: dict[CaseRef, dict[str, int]] = {}
    latest: dict[CaseRef, int] = {}
    for case in (case for case in records.cases if case.id is None):
        ref = _as_matched(case.ref)
        if expected := normalised(case.expected_answer):
            others = earlier.setdefault(ref, {})
            latest[ref] = others.setdefault(expected, len(others))
        case.repeat = latest.get(ref, 0)
    further = {case.where: case.ref for case in records.cases if case.repeat}
    for label in records.labels:
        label.case = further.get(label.where, label.case)


def _as_matched(ref: CaseRef) -> CaseRef:
    """An import takes questions for the same if they differ only in spaces or in the width of a mark."""
    history = ref.history and tuple(replace(turn, content=normalised(turn.content)) for turn in ref.history)
    return replace(ref, question=normalised(ref.question or ""), history=history)


def _by_model(records: Records) -> None:
    """Where every case is answered once by each model, the models are the systems."""
    answers = records.answers
    models = {str(answer.trace.get("model")) for answer in answers}
    if len(models) < 2 or any(answer.run or not answer.trace.get("model") for answer in answers):
        return
    asked = Counter(answer.case for answer in answers)
    pairs = {(answer.case, str(answer.trace["model"])) for answer in answers}
    if len(pairs) == len(answers) and min(asked.values()) > 1:
        for answer in answers:
            answer.run = str(answer.trace["model"])
        records.notes.append(_("Each value of “model” was taken for a system of its own."))
