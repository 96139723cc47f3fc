"""Showing single cases' scores. A score gives away the labels behind it, so `blindness` has its say."""

from collections.abc import Iterable

from msgspec.structs import replace

from annotator.blindness import exposures, judge_labels
from annotator.blindness.exposures import Viewer
from annotator.model.records import Dossier, Item, Step
from annotator.scoring.case_score import CaseScore
from annotator.store import Project, assignments, raters


def withhold(project: Project, viewer: Viewer, scores: Iterable[CaseScore]) -> None:
    """Mark as hidden the cases on which this viewer may not see a judge. Call it before listing any."""
    handout = _hand_out(project, viewer, scores, slice(0))
    for score in handout.in_split + handout.in_dispute:
        score.method.hidden.add(score.case.key)


def withhold_from_report(project: Project, scores: list[CaseScore]) -> None:
    """For a command that names cases in passing, perhaps every night. It cannot ask, as a page would.

    So it also hides a judge's labels on whatever a lead may still be given to label.
    """
    withhold(project, exposures.COMMAND, scores)
    for lead in (rater for rater in raters.load(project).values() if rater.lead):
        free = assignments.held_or_free(project, lead.key, {score.case.key for score in scores})
        for score in scores:
            if _may_be_labelled(score, is_free=score.case.key in free):
                score.method.hidden.add(score.case.key)


def record(project: Project, viewer: Viewer, scores: Iterable[CaseScore]) -> None:
    """Record that the viewer sees these cases."""
    shown = [score.visible for score in scores]
    _hand_out(project, viewer, shown, slice(None))
    if viewer != exposures.COMMAND:
        steps = (Step(s.case.key, answer) for s in shown for answer in (None, s.graded.answer.key))
        exposures.reveal(project, viewer, steps, loaded=_dossiers(shown))


def _hand_out(
    project: Project, viewer: Viewer, scores: Iterable[CaseScore], part: slice
) -> judge_labels.Handout[CaseScore]:
    judged = [score for score in scores if score.graded.judged]
    can_ask = viewer != exposures.COMMAND  # a page offers the test split, and scoring never draws it unasked
    return judge_labels.hand_out(
        project, viewer, judged, _judged_items, loaded=_dossiers(judged), part=part, draw_split=can_ask
    )


def _may_be_labelled(score: CaseScore, is_free: bool) -> bool:
    """A check may go to anyone. Other work goes only to someone for whom the case `is_free`."""
    asked = {ask.step for ask in score.graded.dossier.asks if ask.first or is_free}
    if is_free:  # a case's evidence is always asked
        asked.add(Step(score.case.key))
    return any(item.step in asked for item in _judged_items(score))


def _judged_items(score: CaseScore) -> list[Item]:
    return [item for item in score.graded.by_judge if item.task in score.graded.judged]


def _dossiers(scores: list[CaseScore]) -> list[Dossier]:
    """One for each case, with its answers in all the runs that are shown."""
    found: dict[int, Dossier] = {}
    for dossier in (score.graded.dossier for score in scores):
        known = found.get(dossier.case.key)
        found[dossier.case.key] = (
            replace(known, answers=known.answers + dossier.answers) if known else dossier
        )
    return list(found.values())
