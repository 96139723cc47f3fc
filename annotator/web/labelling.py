"""The expert's two steps. The page saves through `changes`, and every other action answers with a step."""

from functools import partial
from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import UNSET, Struct, UnsetType, convert, field, to_builtins

from annotator.blindness import exposures
from annotator.cases import retiring
from annotator.labelling import claim_edits, handout, passage_search, pool, saving
from annotator.labelling.questionnaire import Question, Questionnaire
from annotator.labelling.saving import Change, Choice, Note, Points, Submission
from annotator.model.key_points import rival_lists
from annotator.model.records import Item, KeyPoint, PointList, Step
from annotator.store import asks, assignments, cases, chunks, digests, search
from annotator.web import outbox
from annotator.web.access import dossier_or_404, for_experts, person, project
from annotator.web.responses import wants_fragment

blueprint = Blueprint("labelling", __name__, url_prefix="/label")

ABOUT_LENGTH = 80  # how much of its question names a case in a refusal


class _PageList(Struct):
    """Key points as the page holds them."""

    points: list[KeyPoint] = []
    expected_answer: str = ""
    must_terms: tuple[str, ...] = ()

    def of(self, case: int) -> PointList:
        return PointList(case, 0, "draft", self.points, self.expected_answer, self.must_terms)


class _PageChange(Struct):
    """One entry of the outbox: a label, a note, a change of key points, or a submission."""

    digest: str | None = None
    item: Item | None = None
    value: str | None = None
    guideline: int = 1
    note: str | UnsetType = UNSET
    case: int = 0
    answer: int | None = None
    points: _PageList | None = None
    before: _PageList = field(default_factory=_PageList)
    submit: bool = False

    def __post_init__(self) -> None:
        if not (self.item or self.points or self.submit):
            raise ValueError("The change changes nothing")

    def parsed(self) -> Change:
        if self.item and self.note is not UNSET:
            return Note(self.item, self.note, self.digest)
        if self.item:
            return Choice(self.item, self.value, self.guideline, self.digest)
        if self.points:
            return Points(self.points.of(self.case), self.before.of(self.case), self.digest)
        return Submission(Step(self.case, self.answer), self.digest)


class _Action(Struct):
    """What the page sends with an action. A form's fields come as lists."""

    answer: int | None = None  # with `digest`, of the step that the page shows
    digest: str | None = None
    lines: list[str] = []
    cites: list[int] = []
    reason: list[str] = []
    text: str = ""
    start: int = 0


def _action(case: int) -> _Action:
    action = outbox.sent(_Action)
    saving.check_unchanged(project(), Step(case, action.answer), action.digest)
    return action


def _open(step: Step) -> Questionnaire:
    return saving.open_step(project(), person(), step)


def _show(questionnaire: Questionnaire | None, message: str = "", **focus: int | None) -> str:
    """`focus` names the `source` or the `claim` at which the cursor is to stand."""
    context: dict[str, Any] = {
        "finished": assignments.finished_count(project(), person().key),
        "total": cases.count(project()),
        "first_left": partial(asks.cases_waiting, project()),
    }
    if questionnaire is None:
        fragment = "labelling/_finished.html"
    else:
        fragment = "labelling/_answer.html" if questionnaire.step.answer else "labelling/_evidence.html"
        if questionnaire.step.answer:
            exposures.reveal_to_labeller(project(), person(), questionnaire.dossier, questionnaire.donors)
        places = {question.item: place for place, question in enumerate(questionnaire.questions)}
        state = _state(questionnaire, places) | {"focus": {name: key for name, key in focus.items() if key}}
        context.update(questionnaire=questionnaire, places=places, state=state)
        context.update(removable=pool.removable(project(), person(), questionnaire.dossier))
        context.update(claim_edits=claim_edits, by_field=_by_field, rival_lists=rival_lists)
    template = fragment if wants_fragment() else "labelling/step.html"
    return render_template(template, fragment=fragment, message=message, **context)


def _by_field(questions: list[Question], name: str) -> dict[object, list[Question]]:
    groups: dict[object, list[Question]] = {}
    for question in questions:
        groups.setdefault(getattr(question.item, name), []).append(question)
    return groups


def _state(questionnaire: Questionnaire, places: dict[Item, int]) -> dict[str, Any]:
    """What the page's script needs to apply the questionnaire's rules as the expert types."""
    step, own = questionnaire.step, questionnaire.own
    digest = digests.of_step(project(), step)
    questions = [
        {
            **question._asdict(),
            "item": to_builtins(question.item),
            "digest": digests.of_item(project(), question.item, digest),
            "parts": [places[part] for part in question.parts],
            "value": questionnaire.chosen.get(question.item),
            "reused": questionnaire.reused.get(question.item),
            "note": own[question.item].reason if question.item in own else "",
            "guideline": questionnaire.tasks[question.item.task].guideline_version,
        }
        for question in questionnaire.questions
    ]
    about = questionnaire.dossier.case.question[:ABOUT_LENGTH]
    return {
        "step": {"case": step.case, "answer": step.answer, "digest": digest, "about": about},
        "questions": questions,
        "points": to_builtins(convert(questionnaire.points or {}, _PageList, from_attributes=True)),
    }


@blueprint.get("/")
@for_experts
def next_step() -> str:
    return _show(handout.next_step_for(project(), person()))


@blueprint.get("/<int:case>")
@blueprint.get("/<int:case>/<int:answer>")
@for_experts
def step(case: int, answer: int | None = None) -> str:
    return _show(handout.chosen_step(project(), person(), Step(case, answer)))


@blueprint.post("/<int:case>")
@blueprint.post("/<int:case>/<int:answer>")
@for_experts
def submit(case: int, answer: int | None = None) -> str:
    step = Step(case, answer)
    _action(case)
    try:
        saving.submit(project(), person(), step)
    except saving.Unfinished as unfinished:
        return _show(_open(step), str(unfinished))
    return _show(handout.next_step_for(project(), person(), after=case))


@blueprint.post("/changes")
@for_experts
def changes() -> ResponseReturnValue:
    def save(sent: dict[str, _PageChange]) -> dict[str, str]:
        return saving.save(project(), person(), {id: change.parsed() for id, change in sent.items()})

    return outbox.receive(_PageChange, save)


@blueprint.get("/<int:case>/unusable")
@for_experts
def unusable_form(case: int) -> str:
    return render_template("labelling/_unusable.html", case=case, longest=retiring.LONGEST_REASON)


@blueprint.post("/<int:case>/unusable")
@for_experts
def flag_unusable(case: int) -> str:
    reason = "\n".join(_action(case).reason)
    retiring.flag_unusable(project(), person(), dossier_or_404(case).case.key, reason)
    return _show(handout.next_step_for(project(), person()))


@blueprint.get("/<int:case>/search")
@for_experts
def find(case: int) -> str:
    query = request.args.get("q", "").strip()
    return render_template(
        "labelling/_hits.html",
        dossier=dossier_or_404(case),
        query=query,
        hits=passage_search.find(project(), query),
        backlog=search.backlog(project()),
        pool=pool,
    )


@blueprint.get("/<int:case>/passages/<int:chunk>")
@for_experts
def document(case: int, chunk: int) -> str:
    opened = chunks.get(project(), chunk) or abort(404)
    return render_template(
        "labelling/_document.html",
        dossier=dossier_or_404(case),
        opened=opened,
        passages=passage_search.among_neighbours(project(), opened),
        may_add="add" in request.args,
        pool=pool,
    )


@blueprint.post("/<int:case>/passages/<int:chunk>")
@for_experts
def add_passage(case: int, chunk: int) -> str:
    _action(case)
    added = pool.add(project(), person(), dossier_or_404(case), chunk)
    return _show(_open(Step(case)), source=added)


@blueprint.post("/<int:case>/passages/<int:chunk>/remove")
@for_experts
def remove_passage(case: int, chunk: int) -> str:
    _action(case)
    saving.remove_passage(project(), person(), case, chunk)
    return _show(_open(Step(case)))


@blueprint.post("/<int:case>/<int:answer>/claims")
@for_experts
def add_claim(case: int, answer: int) -> str:
    action, before = _action(case), _open(Step(case, answer))
    claim_edits.add_words(project(), person(), before.step, action.text, action.start)
    return _show_new_claim(before)


@blueprint.get("/<int:case>/<int:answer>/claims/<int:claim>")
@for_experts
def claim_form(case: int, answer: int, claim: int) -> str:
    dossier = _open(Step(case, answer)).dossier
    shown = dossier.answer(answer)
    return render_template(
        "labelling/_claim_form.html",
        dossier=dossier,
        answer=shown,
        claim=next((other for other in shown.claims if other.key == claim), None) or abort(404),
        citable=claim_edits.citable(shown),
        may_edit=claim_edits.may_edit(dossier, shown, person()),
    )


@blueprint.post("/<int:case>/<int:answer>/claims/<int:claim>/<any(split, merge, cite):edit>")
@for_experts
def edit_claim(case: int, answer: int, claim: int, edit: str) -> str:
    step = Step(case, answer)
    action, before = _action(case), _open(step)
    target = (project(), person(), step, claim)
    if edit == "split":
        claim_edits.split(*target, "\n".join(action.lines))
    elif edit == "merge":
        claim_edits.merge_with_next(*target)
    else:
        claim_edits.recite(*target, action.cites)
    return _show_new_claim(before, otherwise=claim)


def _show_new_claim(before: Questionnaire, otherwise: int | None = None) -> str:
    """The step after an edit, with the cursor at the first claim that the edit made."""
    after, old = _open(before.step), {question.item.claim for question in before.questions}
    new = (question.item.claim for question in after.questions if question.item.claim not in old)
    return _show(after, claim=next(new, otherwise))
