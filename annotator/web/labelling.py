"""The expert's two steps. The page saves through `changes`, and every other action answers with a step."""

from typing import Any

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue
from msgspec.structs import asdict, astuple

from annotator.labelling import claim_edits, handout, passage_search, pool, saving
from annotator.labelling.questionnaire import Question, Questionnaire
from annotator.labelling.saving import Change, Choice, Note, Points
from annotator.language import _
from annotator.model.records import Item, KeyPoint, PointList, Quote, Step
from annotator.store import assignments, cases, chunks, search
from annotator.web.access import dossier_or_404, for_annotators, person, project
from annotator.web.responses import wants_fragment

blueprint = Blueprint("labelling", __name__, url_prefix="/label")


def _show(sheet: Questionnaire | None, message: str = "", focus: int | None = None) -> str:
    context: dict[str, Any] = {
        "finished": assignments.finished_count(project(), person().key),
        "total": cases.count(project()),
    }
    if sheet is None:
        fragment = "labelling/_finished.html"
    else:
        fragment = "labelling/_answer.html" if sheet.step.answer else "labelling/_evidence.html"
        places = {question.item: place for place, question in enumerate(sheet.questions)}
        context.update(sheet=sheet, places=places, state=_state(sheet, places, focus))
        context.update(claim_edits=claim_edits, by_field=_by_field)
    template = fragment if wants_fragment() else "labelling/step.html"
    return render_template(template, fragment=fragment, message=message, **context)


def _by_field(questions: list[Question], field: str) -> dict[object, list[Question]]:
    groups: dict[object, list[Question]] = {}
    for question in questions:
        groups.setdefault(getattr(question.item, field), []).append(question)
    return groups


def _state(sheet: Questionnaire, places: dict[Item, int], focus: int | None) -> dict[str, Any]:
    """What the page's script needs to apply the sheet's rules as the expert types."""
    questions = [
        {
            **question._asdict(),
            "item": astuple(question.item),
            "parts": [places[part] for part in question.parts],
            "value": sheet.chosen.get(question.item),
            "note": sheet.own[question.item].reason if question.item in sheet.own else "",
            "guideline": sheet.tasks[question.item.task].guideline_version,
        }
        for question in sheet.questions
    ]
    written = sheet.points or PointList(sheet.step.case, 0, "draft", [])
    points = {
        "case": written.case,
        "points": [{**asdict(p), "evidence": list(map(asdict, p.evidence))} for p in written.points],
        "expected_answer": written.expected_answer,
        "must_terms": written.must_terms,
    }
    return {"questions": questions, "points": points, "focus": focus}


def _sent() -> dict[str, Any]:
    """The request's JSON. A page left open by someone else must not save under this sign-in."""
    body = request.get_json()
    if not isinstance(body, dict):
        abort(400)
    if body.get("person") != person().key:
        abort(403, _("Someone else has signed in on this browser."))
    return body


@blueprint.get("/")
@for_annotators
def next_step() -> str:
    return _show(handout.next_step_for(project(), person()))


@blueprint.get("/<int:case>")
@blueprint.get("/<int:case>/<int:answer>")
@for_annotators
def step(case: int, answer: int | None = None) -> str:
    return _show(handout.chosen_step(project(), person(), Step(case, answer)))


@blueprint.post("/<int:case>")
@blueprint.post("/<int:case>/<int:answer>")
@for_annotators
def submit(case: int, answer: int | None = None) -> str:
    _sent()
    try:
        saving.submit(project(), person(), Step(case, answer))
    except saving.Unfinished as unfinished:
        return _show(saving.open_step(project(), person(), Step(case, answer)), str(unfinished))
    return _show(handout.next_step_for(project(), person(), after=case))


@blueprint.post("/changes")
@for_annotators
def changes() -> ResponseReturnValue:
    try:
        parsed = {str(change["id"]): _change(change) for change in _sent()["changes"]}
    except (KeyError, TypeError, ValueError):
        abort(400)
    return {"refusals": saving.save(project(), person(), parsed)}


def _text(value: object) -> str:
    """A browser's string may hold half a surrogate pair, which cannot be stored."""
    return str(value).encode(errors="replace").decode()


def _change(change: dict[str, Any]) -> Change:
    if "item" in change:
        task, case, *parts = change["item"]
        item = Item(str(task), int(case), *parts)
        if "note" in change:
            return Note(item, _text(change["note"]))
        return Choice(item, change["value"], int(change.get("guideline", 1)))
    points = [
        KeyPoint(
            "",
            _text(point["text"]),
            bool(point["required"]),
            tuple(map(_text, point["terms"])),
            tuple(
                Quote(_text(q["text"]), *map(_number, (q["chunk"], q["start"], q["end"])))
                for q in point["evidence"]
            ),
        )
        for point in change["points"]
    ]
    must_terms = tuple(map(_text, change["must_terms"]))
    typed = PointList(int(change["case"]), 0, "draft", points, _text(change["expected_answer"]), must_terms)
    return Points(typed, list(map(_text, change["known"])))


def _number(value: Any) -> int | None:
    return None if value is None else int(value)


@blueprint.get("/<int:case>/search")
@for_annotators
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
@for_annotators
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
@for_annotators
def add_passage(case: int, chunk: int) -> str:
    _sent()
    added = pool.add(project(), dossier_or_404(case), chunk)
    return _show(saving.open_step(project(), person(), Step(case)), focus=added)


@blueprint.get("/<int:case>/<int:answer>/claims/<int:claim>")
@for_annotators
def claim_form(case: int, answer: int, claim: int) -> str:
    dossier = saving.open_step(project(), person(), Step(case, answer)).dossier
    shown = dossier.answer(answer)
    return render_template(
        "labelling/_claim_form.html",
        dossier=dossier,
        answer=shown,
        claim=next((other for other in shown.claims if other.key == claim), None) or abort(404),
        citable=claim_edits.citable(shown),
    )


@blueprint.post("/<int:case>/<int:answer>/claims/<int:claim>/<any(split, merge, cite):edit>")
@for_annotators
def edit_claim(case: int, answer: int, claim: int, edit: str) -> str:
    sent, target = _sent(), (project(), person(), Step(case, answer), claim)
    if edit == "split":
        claim_edits.split(*target, "\n".join(map(_text, sent.get("lines", []))))
    elif edit == "merge":
        claim_edits.merge_with_next(*target)
    else:
        claim_edits.recite(*target, [int(place) for place in sent.get("cites", []) if str(place).isdecimal()])
    return _show(saving.open_step(project(), person(), Step(case, answer)))
