"""A threshold that is set after a judge's scores were seen beside gold is tuned on the cases that were open.

That holds however the threshold is set, and under whatever name the scores come in again.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from annotator.blindness import test_split
from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Item, Label, Rater, Threshold
from annotator.stats.separation import rank_correlation
from annotator.store import Project, judges, labels, raters, settings

SAME_ORDER = 0.95  # a rank correlation that rounding, rescaling or turning the scores round leaves standing


class _Look(NamedTuple):
    """A lead has seen a judge's scores on a task beside the gold of these cases."""

    judge: int
    task: str
    settled: list[int]  # the judges whose thresholds were set before
    cases: list[int]


def _looks(project: Project) -> list[_Look]:
    stored: list[_Look] = settings.get(project, "scores_seen", [])
    return list(map(_Look._make, stored))


def note_look(project: Project, judge: Rater, task: str) -> None:
    """Call this before showing a suggested threshold or single scores, once the test split was offered."""
    with project.writing():
        settled = sorted(rater for rater, name in raters.thresholds(project) if name == task)
        look = _Look(judge.key, task, settled, test_split.readable_cases(project, task) or [])
        if look not in (looks := _looks(project)):
            settings.save(project, scores_seen=[*(each for each in looks if each[:3] != look[:3]), look])


def tuned(project: Project) -> Iterator[tuple[int, str, list[int]]]:
    """Each judge and task whose threshold is tuned, with the cases."""
    looks, scores = _looks(project), cache(partial(judges.latest_scores, project))
    for judge, task in raters.thresholds(project):
        for look in (look for look in looks if look.task == task and judge not in look.settled):
            if _are_the_same(scores(judge, task), scores(look.judge, task)):
                yield judge, task, look.cases


def _are_the_same(one: Mapping[Item, float], other: Mapping[Item, float]) -> bool:
    pairs = np.array([(score, other[item]) for item, score in one.items() if item in other]).reshape(-1, 2)
    return abs(rank_correlation(*pairs.T) or 0) >= SAME_ORDER


def adopt(project: Project, judge: Rater, task: str, scores: Iterable[Label], threshold: Threshold) -> Rater:
    """Make a new judge of the same scores."""
    name = f"{judge.name} ({task} {'≤' if threshold.lower_is_better else '≥'} {threshold.value:g})"
    with project.writing():
        if raters.named(project, name):
            raise Refused(_("There is already a judge called “%(name)s”.", name=name))
        note_look(project, judge, task)
        copy = raters.ensure(project, name, "judge")
        raters.save_threshold(project, copy, task, threshold)
        labels.add(project, (replace(label, rater=copy.key, value=None) for label in scores))
    return copy
