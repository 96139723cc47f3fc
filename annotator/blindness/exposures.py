"""Nobody sees another rater's label on a step without that being recorded.

Whatever a person labels on that step afterwards is stored as not blind.
"""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from annotator.errors import Refused
from annotator.language import ngettext
from annotator.model.key_points import working_list
from annotator.model.records import EVERYONE, LEADS, Dossier, Exposure, Rater, Step
from annotator.store import Project, assignments, dossiers, exposures


class Viewer(NamedTuple):
    person: Rater
    agreed: bool = False  # to lose their blindness on steps that they may yet label


# A command cannot ask, and does not know which lead typed it.
COMMAND = Viewer(Rater(LEADS, "", "person", lead=True), agreed=True)
WHOLE_TEAM = Viewer(Rater(EVERYONE, "", "person", lead=False), agreed=True)


class StillYours(Refused):
    """Showing this would end the person's blindness on steps that they may yet label. Ask them first."""

    def __init__(self, steps: set[Step]) -> None:
        super().__init__(
            ngettext(
                "This shows other raters' labels on %(num)d case that you may still label.",
                "This shows other raters' labels on %(num)d cases that you may still label.",
                len({step.case for step in steps}),
            )
        )


def reveal(
    project: Project,
    viewer: Viewer,
    steps: Iterable[Step],
    *,
    judge: bool = False,
    loaded: Iterable[Dossier] | None = None,
) -> None:
    """Record that the viewer is about to see labels on these steps. `loaded` spares reading the cases again.

    Raises `StillYours` where the viewer should be asked first.
    """
    steps, person = set(steps), viewer.person
    shown = dossiers.load(project, {step.case for step in steps}) if loaded is None else loaded
    by_case = {dossier.case.key: dossier for dossier in shown}
    seen = (_exposure(by_case[step.case], person, step, judge) for step in steps)
    new = [each for each in seen if not _is_recorded(by_case[each.step.case], each)]
    if not new:
        return  # so that looking again waits for no writer
    if not viewer.agreed:
        free = assignments.held_or_free(project, person.key, by_case)
        theirs = {each.step for each in new if each.step.case in free}
        if theirs := {step for step in theirs if _costs_blindness(by_case[step.case], person, step, judge)}:
            raise StillYours(theirs)
    with project.writing():
        exposures.add(project, new)


def reveal_key_points(project: Project, person: Rater, dossier: Dossier) -> None:
    """An answer is graded against the case's key points, which show what their author took for evidence."""
    points = working_list(dossier)
    if points.rater != person.key and not points.is_empty:
        reveal(project, Viewer(person, agreed=True), [Step(dossier.case.key)], loaded=[dossier])


def has_seen_judge(dossier: Dossier, person: Rater, step: Step) -> bool:
    return any(each.judge and each.step == step and each.reached(person) for each in dossier.exposures)


def _exposure(dossier: Dossier, person: Rater, step: Step, judge: bool) -> Exposure:
    if not (judge and step.answer and any(label.item.answer == step.answer for label in dossier.labels)):
        return Exposure(person.key, step, judge)
    claims = tuple(claim.key for claim in dossier.answer(step.answer).claims)
    return Exposure(
        person.key, step, judge, claims, tuple(point.id for point in working_list(dossier).points)
    )


def _is_recorded(dossier: Dossier, exposure: Exposure) -> bool:
    return any(replace(each, last_label=0) == exposure for each in dossier.exposures)


def _costs_blindness(dossier: Dossier, person: Rater, step: Step, judge: bool) -> bool:
    """Whether the person has yet to label the step, and would see more than what the lead's own files say."""
    by_people = [
        la for la in dossier.labels if la.item.step == step and la.origin not in ("fallback", "suggested")
    ]
    has_labelled = (person.key, step) in dossier.submissions or any(
        label.rater == person.key and label.origin == "imported" for label in by_people
    )
    if has_labelled or any(each.step == step and each.reached(person) for each in dossier.exposures):
        return False
    wrote_points = (
        each.rater for each in dossier.point_lists if each.state == "submitted" and not step.answer
    )
    ruled = (ruling.lead for ruling in dossier.rulings if ruling.item.step == step)
    return judge or bool({*(label.rater for label in by_people), *wrote_points, *ruled} - {person.key})
