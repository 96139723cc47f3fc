"""Nobody sees another rater's label on a step without that being recorded.

Whatever a person labels on a step after that is stored as not blind.
"""

from collections.abc import Iterable

from annotator.errors import Refused
from annotator.language import ngettext
from annotator.model.records import Dossier, Rater, Reveal, Step
from annotator.store import Project, assignments, dossiers, labels


class StillYours(Refused):
    """Showing this would end the person's blindness on steps that they may yet label. Ask them first."""

    def __init__(self, steps: set[Step]) -> None:
        self.steps = steps
        super().__init__(
            ngettext(
                "This shows other raters' labels on %(num)d case that you may still label.",
                "This shows other raters' labels on %(num)d cases that you may still label.",
                len({step.case for step in steps}),
            )
        )


def still_theirs(project: Project, person: Rater, shown: Iterable[Dossier]) -> set[Step]:
    """The steps of these cases that the person may yet label blind."""
    by_case = {dossier.case.key: dossier for dossier in shown}
    steps: set[Step] = set()
    for case in assignments.held_or_free(project, person.key, by_case):
        dossier = by_case[case]
        past = {reveal.step for reveal in dossier.reveals if reveal.rater in (person.key, None)}
        past.update(step for rater, step in dossier.submissions if rater == person.key)
        steps.update(set(dossier.steps()) - past)
    return steps


def reveal(
    project: Project,
    person: Rater,
    steps: Iterable[Step],
    *,
    judge: bool = False,
    agreed: bool = False,
    loaded: Iterable[Dossier] | None = None,
) -> None:
    """Record that the person is about to see labels on these steps, a judge's among them or not.

    Raises `StillYours` unless they have `agreed` to it or none of the steps is theirs to label.
    `loaded` spares reading the dossiers again.
    """
    steps = set(steps)
    shown = dossiers.load(project, {step.case for step in steps}) if loaded is None else list(loaded)
    steps -= {r.step for each in shown for r in each.reveals if (r.rater, r.judge) == (person.key, judge)}
    if not steps:
        return  # so that looking again waits for no writer
    if not agreed and (theirs := steps & still_theirs(project, person, shown)):
        raise StillYours(theirs)
    with project.writing():
        labels.add_reveals(project, (Reveal(person.key, step, judge) for step in steps))


def has_seen_judge(dossier: Dossier, person: Rater, step: Step) -> bool:
    return any(Reveal(rater, step, True) in dossier.reveals for rater in (person.key, None))
