"""A judge that was tuned on some cases flatters itself on them. This keeps other cases for its verdict.

The test split is a random half of the labelled cases, drawn before anyone has seen a judge's label.
A tuned judge takes its verdict from that split and from cases labelled after it was written.
"""

import random
from collections.abc import Iterable
from typing import NamedTuple

from annotator.errors import Refused
from annotator.language import _
from annotator.stats.intervals import MIN_CASES
from annotator.store import Project, calibration, settings

LEAST_CASES = 2 * MIN_CASES


class Exposure(NamedTuple):
    """The cases that shaped a judge."""

    examples: frozenset[int] = frozenset()  # in its prompt: they leave all of its figures
    tuned: frozenset[int] = frozenset()  # open to its author: they give figures, but no verdict


def hidden_cases(project: Project) -> frozenset[int]:
    """The test split. No page shows a judge's label on these cases, or picks items by one."""
    return frozenset(settings.get(project, "test_split", list[int]()))


def can_split(project: Project) -> bool:
    if hidden_cases(project) or calibration.judge_was_seen(project):
        return False
    return not settings.get(project, "test_split_used", False) and (
        len(calibration.labelled_cases(project)) >= LEAST_CASES
    )


def should_offer(project: Project) -> bool:
    return not settings.get(project, "test_split_declined", False) and can_split(project)


def draw_split(project: Project) -> None:
    with project.writing():
        if not can_split(project):
            raise Refused(
                _(
                    "A test split is drawn once, from %(least)d labelled cases or more, "
                    "before anyone has seen a judge's labels.",
                    least=LEAST_CASES,
                )
            )
        cases = calibration.labelled_cases(project)
        settings.save(project, test_split=sorted(random.sample(cases, len(cases) // 2)), test_split_used=True)


def do_without_split(project: Project) -> None:
    """Decline the split, or open one that was drawn. Judges written until now keep their verdicts."""
    settings.save(project, test_split=[], test_split_declined=True)


def register(project: Project, judge: int, examples: Iterable[int] = (), *, tuned: bool = False) -> None:
    """Record a judge version at the moment that it is written here, with the cases of its examples.

    It counts as tuned once anyone has seen a judge's labels, or where the caller knows it to be.
    """
    with project.writing():
        seen = calibration.labelled_cases(project) if tuned or calibration.judge_was_seen(project) else []
        shaped_by = [sorted(set(examples)), sorted(set(seen) - hidden_cases(project))]
        settings.save(project, exposures={str(judge): shaped_by} | _stored(project))


def exposures(project: Project) -> dict[int, Exposure]:
    return {
        int(judge): Exposure(frozenset(examples), frozenset(tuned) - frozenset(examples))
        for judge, (examples, tuned) in _stored(project).items()
    }


def _stored(project: Project) -> dict[str, list[list[int]]]:
    return settings.get(project, "exposures", {})
