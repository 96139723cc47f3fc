"""Scores that wait for the user to say where they pass, and which way they point."""

import math
from collections import defaultdict

from annotator.blindness import test_split, tuning
from annotator.errors import Refused
from annotator.formats.parsed import SHARE_TASKS, LabelRecord
from annotator.language import _
from annotator.model.records import Rater, Threshold
from annotator.store import Project, judge_scores, raters


def checked(value: float, lower_is_better: bool) -> Threshold:
    if not math.isfinite(value):
        raise Refused(_("A threshold is a number, such as 0.5."))
    return Threshold(value, lower_is_better)


def save_first(project: Project, judge: Rater, task: str, threshold: Threshold) -> None:
    """An import never moves a threshold, since the judge's earlier scores stand under it."""
    if saved := raters.thresholds(project).get((judge.key, task)):
        raise Refused(
            _(
                "“%(judge)s” already has the threshold %(value)s for %(task)s. Import the scores "
                "without one, or under a new name. To change it, use `annotator import threshold`.",
                judge=judge.name,
                value=saved.value,
                task=task,
            )
        )
    tuning.set_threshold(project, judge, task, threshold)


def scores(project: Project) -> list[judge_scores.JudgeScores]:
    return [found for found in judge_scores.load(project) if found.task not in SHARE_TASKS]


def settle(
    project: Project, judge: str, value: float, lower_is_better: bool | None, task: str | None = None
) -> list[str]:
    """Give a judge's scores their threshold, or change it, and return the tasks that it holds for."""
    with project.writing():
        known = scores(project)
        meant = [s for s in known if s.judge.casefold() == judge.casefold() and task in (None, s.task)]
        meant = [found for found in meant if found.threshold is None] or meant
        rater = raters.named(project, judge)
        if not meant or rater is None:
            names = ", ".join(dict.fromkeys(found.judge for found in known)) or "–"
            raise Refused(_("“%(judge)s” has no scores. These have: %(names)s.", judge=judge, names=names))
        for found in meant:
            direction = found.lower_is_better if lower_is_better is None else lower_is_better
            if direction is None:
                raise Refused(
                    _("Their file leaves it open, so say whether higher or lower scores are better.")
                )
            if (value, direction) == (found.threshold, found.lower_is_better):
                continue
            # The old threshold's figures were in sight, so the new one is tuned, unless the old was a slip.
            if found.threshold is not None and found.lowest <= found.threshold <= found.highest:
                test_split.decide(project, draw=True)
            tuning.set_threshold(project, rater, found.task, checked(value, direction))
    return [found.task for found in meant]


def keep_judges_apart(project: Project, records: list[LabelRecord]) -> None:
    """A tool's metric under another threshold or direction is another judge, and is named so."""
    saved = raters.thresholds(project)
    by_judge: dict[str, list[LabelRecord]] = defaultdict(list)
    for record in records:
        if record.role == "judge" and record.rater:
            by_judge[record.rater].append(record)
    for name, given in by_judge.items():
        known = raters.named(project, name)
        for record in given:
            own = saved.get((known.key, record.task or "")) if known else None
            if (
                own
                and record.lower_is_better is not None
                and record.threshold is not None
                and own != (record.threshold, record.lower_is_better)
            ):
                for each in given:
                    each.rater = f"{name} {'≤' if record.lower_is_better else '≥'} {record.threshold:g}"
                break
