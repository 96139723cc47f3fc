"""The test split: a random half of the cases, on which no judge's label is ever shown.

A prompt that was written with some cases' mistakes in view looks too good on them. The split leaves cases
that can still give it an honest verdict. It can be drawn only before the first mistake is seen.
"""

import random

from annotator.errors import Refused
from annotator.language import _
from annotator.store import Project, cases, exposures, judges, tasks


class NotOfferedYet(Refused):
    """The lead is about to see a judge beside gold for the first time. Offer them the split first."""

    def __init__(self) -> None:
        super().__init__(_("Choose first whether to set a test split aside."))


def is_decided(project: Project) -> bool:
    return exposures.test_split(project) is not None


def hidden_cases(project: Project) -> frozenset[int]:
    return exposures.test_split(project) or frozenset()


def decide(project: Project, *, draw: bool) -> None:
    """Draw the split or go without one, unless that was decided before."""
    if not is_decided(project):  # checked twice, so that the usual call waits for no writer
        with project.writing():
            if not is_decided(project):
                exposures.save_test_split(project, _draw(project) if draw else [])


def _draw(project: Project) -> list[int]:
    """Half of the labelled cases and half of the others, from those on which no judge was seen."""
    unseen = set(cases.to_label(project)) - exposures.cases_with_judge_seen(project)
    labelled = judges.labelled_cases(project, list(tasks.load(project))) & unseen
    return [
        key for keys in (labelled, unseen - labelled) for key in random.sample(list(keys), len(keys) // 2)
    ]
