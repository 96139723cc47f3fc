"""Saving each choice as it is made, and submitting a step."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.labelling import pool
from annotator.labelling.questionnaire import Questionnaire
from annotator.language import _
from annotator.model.key_points import joined, own_list, placed, point_id
from annotator.model.records import Dossier, Item, KeyPoint, Label, PointList, Quote, Rater, Step
from annotator.model.tasks import UNSURE, Task
from annotator.store import (
    Project,
    added_passages,
    asks,
    assignments,
    cases,
    digests,
    dossiers,
    labels,
    outbox,
    tasks,
)

# Which of an item's answer, claim, source and key point each level has.
_SHAPES: dict[str, list[tuple[type | None, ...]]] = {
    "case": [(None, None, None, None)],
    "chunk": [(None, None, int, None)],
    "doc": [(None, None, str, None)],
    "answer": [(int, None, None, None)],
    "claim": [(int, int, None, None)],
    "point": [(int, None, None, str)],
    "citation": [(int, claim, source, None) for claim in (int, None) for source in (int, str)],
}


# A change names only what it changes, so that a page does not undo what was done in another tab.
# Its `digest` is of the text that the page showed: see `store.digests`.


class Choice(NamedTuple):
    item: Item
    value: str | None  # None takes the label back
    guideline: int  # the version that the page showed
    digest: str | None = None


class Note(NamedTuple):
    item: Item
    text: str
    digest: str | None = None


class Points(NamedTuple):
    after: PointList
    before: PointList | None  # what the page held until this change
    digest: str | None = None


class Submission(NamedTuple):
    step: Step
    digest: str | None = None


Change = Choice | Note | Points | Submission


class Unfinished(Refused):
    """The step has questions that the person has not answered, perhaps because they are new."""


def save(project: Project, person: Rater, changes: Mapping[str, Change]) -> dict[str, str]:
    """Save changes in order, each id once. Gives the reason for each one that is refused."""

    def apply(change: Change) -> None:
        if isinstance(change, Submission):
            check_unchanged(project, change.step, change.digest)
            submit(project, person, change.step)
        elif isinstance(change, Points):
            _save_points(project, person, change)
        else:
            _save_label(project, person, known_tasks, change)

    with project.writing():
        known_tasks = tasks.load(project)
        return outbox.apply_once(project, changes, apply)


def check_unchanged(project: Project, step: Step, digest: str | None, item: Item | None = None) -> None:
    """Refuse what was done on a page whose text is no longer the project's."""
    if digest is None:
        return
    current = digests.of_step(project, step)
    if digest != (digests.of_item(project, item, current) if item else current):
        raise Refused(_("Your work on this was not saved: its text has changed since you saw it."))


def _save_label(
    project: Project, person: Rater, known_tasks: Mapping[str, Task], change: Choice | Note
) -> None:
    item, task = change.item, known_tasks.get(change.item.task)
    shape = tuple(None if part is None else type(part) for part in item.place)
    # An item that was replaced while the page was open is still taken: it goes into the history.
    if task is None or shape not in _SHAPES[task.level] or not labels.parts_belong(project, item):
        raise Refused(_("A label was not saved: this project has no such item."))
    check_unchanged(project, item.step, change.digest, item)
    before = labels.latest(project, person.key, item) or Label(item, person.key, None, "page")
    if isinstance(change, Note):
        value, note, guideline = (
            None if before.origin == "filled" else before.value,
            change.text,
            before.guideline,
        )
    elif change.value in (*task.gold_values, UNSURE, None):
        value, note, guideline = change.value, before.reason, min(change.guideline, task.guideline_version)
    else:
        raise Refused(_("A label was not saved: “%(value)s” is not one of its choices.", value=change.value))
    labels.add(project, [Label(item, person.key, value, "page", reason=note, guideline=guideline)])
    _keep_with(project, person, item.step)


def _save_points(project: Project, person: Rater, change: Points) -> None:
    """Apply the difference that the page made to the list that is stored."""
    case = change.after.case
    dossier = dossiers.one(project, case)
    if dossier is None:
        raise Refused(_("Key points were not saved: this project has no such case."))
    check_unchanged(project, Step(case), change.digest)
    before = change.before or PointList(case, person.key, "draft", [])
    stored = own_list(dossier, person.key) or before
    was, now, kept = (_by_text(points) for points in (before, change.after, stored))
    # A point that the page did not touch is as another tab left it, even removed. But one that was
    # never stored, as after a restore, was not removed by anybody.
    lists = (p for p in dossier.point_lists if p.rater == person.key or p.state == "suggested")
    ever_stored = {point.text for points in lists for point in points.points}
    merged = [kept.get(t) if was.get(t) == p and t in ever_stored else p for t, p in now.items()]
    merged += [point for text, point in kept.items() if text not in was and text not in now]
    points = [_stored_form(dossier, point) for point in merged if point]

    written = _own_wording(change.after)
    if written == _own_wording(before):
        written = _own_wording(stored)
    expected = joined(points) if written is None else written
    cases.add_point_lists(
        project, [PointList(case, person.key, "draft", points, expected, change.after.must_terms)]
    )
    _keep_with(project, person, Step(case))


def _keep_with(project: Project, person: Rater, step: Step) -> None:
    """Who works on a step gets its case. But answering a check does not bring the whole case with it."""
    if asks.is_taken(project, person.key, step):
        asks.take(project, person.key, step)
    else:
        assignments.take(project, person.key, [step.case])


def _by_text(points: PointList) -> dict[str, KeyPoint]:
    """Blank points are left out, and points in the same words are one."""
    found: dict[str, KeyPoint] = {}
    for point in points.points:
        if text := point.text.strip():
            same = found.get(text, replace(point, id="", text=text, evidence=()))
            found[text] = replace(same, evidence=same.evidence + point.evidence)
    return found


def _own_wording(points: PointList) -> str | None:
    """The expected answer, or None while it only repeats the key points."""
    return None if points.expected_answer.split() == joined(points.points).split() else points.expected_answer


def _stored_form(dossier: Dossier, point: KeyPoint) -> KeyPoint:
    evidence = dict.fromkeys(_placed(dossier, quote) for quote in point.evidence)
    return replace(point, id=point_id(point.text, dossier.point_lists), evidence=tuple(evidence))


def _placed(dossier: Dossier, quote: Quote) -> Quote:
    """The quote as it is in its chunk's stored text. The page knows only how many letters precede it."""
    if quote.chunk not in dossier.chunks:
        return Quote(quote.text)
    text = dossier.chunks[quote.chunk].text or ""
    if quote.end is not None and text[quote.start : quote.end] == quote.text:
        return quote
    return placed(dossier.chunks[quote.chunk], quote.text, quote.start or 0)


def remove_passage(project: Project, person: Rater, case: int, chunk: int) -> None:
    """Take a wrongly added passage out of the case, with the person's own labels on it and quotes from it."""
    with project.writing():
        questionnaire = open_step(project, person, Step(case))
        dossier = questionnaire.dossier
        pool.check_removable(project, person, dossier, chunk)
        for item, label in questionnaire.own.items():
            if item.source == chunk and label.value:
                _save_label(project, person, questionnaire.tasks, Choice(item, None, label.guideline))
        if before := own_list(dossier, person.key):
            points = [
                replace(point, evidence=tuple(quote for quote in point.evidence if quote.chunk != chunk))
                for point in before.points
            ]
            if points != before.points:
                _save_points(project, person, Points(replace(before, points=points), before))
        added_passages.remove(project, case, chunk)


def submit(project: Project, person: Rater, step: Step) -> None:
    """Make the person's work on this step count."""
    if step.answer is None:
        _search_before_refusing(project, open_step(project, person, step))
    with project.writing():
        questionnaire = open_step(project, person, step)
        if questionnaire.unanswered:
            raise Unfinished(_("There is more to answer. Some of it may be new since you opened the page."))
        labels.add(project, [_filled_in(questionnaire, item) for item in questionnaire.to_fill])
        if questionnaire.points and questionnaire.points.state != "submitted":
            cases.add_point_lists(
                project, [replace(questionnaire.points, rater=person.key, state="submitted")]
            )
        labels.add_submission(project, person.key, step)
        _keep_with(project, person, step)


def _search_before_refusing(project: Project, questionnaire: Questionnaire) -> None:
    unanswerable = questionnaire.chosen.get(Item("answerable", questionnaire.step.case)) == "no"
    if unanswerable and pool.add_best_hits(project, questionnaire.dossier):
        raise Unfinished(
            _("Before you call it unanswerable, please grade what a search of the documents found.")
        )


def _filled_in(questionnaire: Questionnaire, item: Item) -> Label:
    note, guideline = (
        questionnaire.own[item].reason if item in questionnaire.own else "",
        questionnaire.tasks[item.task].guideline_version,
    )
    return Label(
        item, questionnaire.rater, questionnaire.values.get(item), "filled", reason=note, guideline=guideline
    )


def open_step(project: Project, person: Rater, step: Step) -> Questionnaire:
    dossier = dossiers.one(project, step.case)
    if dossier is None or step not in dossier.steps():
        raise Refused(_("This project has no such case or answer."))
    return Questionnaire(
        dossier, step, tasks.load(project), person.key, asks.is_taken(project, person.key, step)
    )
