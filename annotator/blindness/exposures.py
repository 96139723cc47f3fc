"""Nobody sees another rater's label on a step without that being recorded.

Whatever a person labels on that step afterwards is stored as not blind.
"""

from collections.abc import Iterable
from typing import NamedTuple

from annotator.errors import Refused
from annotator.language import ngettext
from annotator.model.key_points import working_list
from annotator.model.records import EVERYONE, LEADS, Dossier, Exposure, Item, Rater, Step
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
    new = [each for each in seen if not _is_recorded(by_case[each.step.case], person, each)]
    if not new:
        return  # so that looking again waits for no writer
    if not viewer.agreed:
        free = assignments.held_or_free(project, person.key, by_case)
        theirs = (e.step for e in new if e.step.case in free or _awaits_check(by_case[e.step.case], e.step))
        if lost := {step for step in theirs if _costs_blindness(by_case[step.case], person, step, judge)}:
            raise StillYours(lost)
    with project.writing():
        exposures.add(project, new)


def reveal_to_labeller(project: Project, person: Rater, dossier: Dossier, donors: Iterable[Item]) -> None:
    """Record what the page of an answer shows of others' work.

    The key points show what their author took for evidence, and a reused label shows its donor's gold.
    """
    steps = {donor.step for donor in donors}
    points = working_list(dossier)
    if points.rater != person.key and not points.is_empty:
        steps.add(Step(dossier.case.key))
    reveal(project, Viewer(person, agreed=True), steps, loaded=[dossier])


def has_seen_judge(dossier: Dossier, person: Rater, step: Step) -> bool:
    return any(each.judge and each.step == step and each.reached(person) for each in dossier.exposures)


def _exposure(dossier: Dossier, person: Rater, step: Step, judge: bool) -> Exposure:
    """Where a judge is seen beside people's labels, it keeps all that could be edited to hide an error."""
    judge = judge or has_seen_judge(dossier, person, step)
    if not (judge and any(label.item.step == step for label in dossier.labels)):
        return Exposure(person.key, step, judge)
    claims = tuple(claim.key for claim in dossier.answer(step.answer).claims) if step.answer else ()
    points = tuple(point.id for point in working_list(dossier).points) if step.answer else ()
    return Exposure(person.key, step, judge, claims, points, slices=tuple(dossier.case.slices))


def _is_recorded(dossier: Dossier, person: Rater, exposure: Exposure) -> bool:
    """Whether the person has seen all this before. A judge's newer label beside gold is news."""
    earlier = [each for each in dossier.exposures if each.step == exposure.step and each.reached(person)]
    if exposure.slices is None:
        return any(each.judge >= exposure.judge for each in earlier)
    newest = max((label.key for label in dossier.judged if label.item.step == exposure.step), default=0)
    return any(
        each.slices is not None
        and each.last_label >= newest
        and (each.claims, each.points) == (exposure.claims, exposure.points)
        for each in earlier
    )


def _awaits_check(dossier: Dossier, step: Step) -> bool:
    """A check may go to anyone, also on a case that has all its people or on a log's trace."""
    is_drawn = any(ask.step == step and ask.first and not ask.chosen_by for ask in dossier.asks)
    return is_drawn and all(submitted != step for _rater, submitted in dossier.submissions)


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
