"""A run may answer one question several times: for several systems, or because it was asked again."""

from collections import Counter

from msgspec.structs import replace

from annotator.formats.parsed import AnswerRecord, CaseRef, Records
from annotator.language import _


def tell_apart(records: Records) -> None:
    """Give each system its run, and number further answers to a question without an id. No row is lost."""
    _by_model(records)
    has_history = any(answer.case.history for answer in records.answers)
    earlier: dict[tuple[CaseRef, str | None], dict[object, int]] = {}
    refs: dict[str, AnswerRecord] = {}
    for answer in records.answers:
        if answer.case.id is None:
            # Where other rows have a history, this one begins a conversation.
            answer.case = replace(answer.case, history=answer.case.history or (() if has_history else None))
            others = earlier.setdefault((answer.case, answer.run), {})
            if repeat := others.setdefault(_gist(answer), len(others)):
                answer.case = replace(answer.case, repeat=repeat)
        refs[answer.where] = answer
    for case in records.cases:
        case.history, case.repeat = refs[case.where].case.history, refs[case.where].case.repeat
    for label in records.labels:
        label.case, label.run = refs[label.where].case, refs[label.where].run


def _gist(answer: AnswerRecord) -> object:
    return answer.text, *((hit.id, hit.text, hit.doc_id) for hit in answer.retrieved)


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
