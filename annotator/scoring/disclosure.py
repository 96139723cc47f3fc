"""Showing single cases' scores. A score gives away the labels behind it, so `blindness` has its say."""

from collections.abc import Iterable

from msgspec.structs import replace

from annotator.blindness import exposures, judge_labels
from annotator.blindness.exposures import Viewer
from annotator.model.records import Dossier, Item, Step
from annotator.scoring.case_score import CaseScore
from annotator.store import Project


def withhold(project: Project, viewer: Viewer, scores: Iterable[CaseScore]) -> None:
    """Mark as hidden the cases on which this viewer may not see a judge. Call it before listing any."""
    judged = [score for score in scores if score.graded.judged]
    handout = judge_labels.hand_out(
        project, viewer, judged, _judged_items, loaded=_dossiers(judged), part=slice(0)
    )
    for score in handout.in_split + handout.in_dispute:
        score.method.hidden.add(score.case.key)


def record(project: Project, viewer: Viewer, scores: Iterable[CaseScore]) -> None:
    """Record that the viewer sees these cases."""
    shown = [score.visible for score in scores]
    loaded = _dossiers(shown)
    judged = [score for score in shown if score.graded.judged]
    judge_labels.hand_out(project, viewer, judged, _judged_items, loaded=loaded)
    if viewer != exposures.COMMAND:
        steps = (Step(s.case.key, answer) for s in shown for answer in (None, s.graded.answer.key))
        exposures.reveal(project, viewer, steps, loaded=loaded)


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
