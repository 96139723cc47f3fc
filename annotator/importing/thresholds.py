"""Scores that wait for the user to say where they pass, and which way they point."""

import math
from collections import defaultdict

from annotator.blindness import tuning
from annotator.errors import Refused
from annotator.formats.parsed import SHARE_TASKS, LabelRecord
from annotator.language import _
from annotator.model.records import Rater, Threshold
from annotator.store import Project, raters, waiting_scores


def checked(value: float, lower_is_better: bool) -> Threshold:
    if not math.isfinite(value):
        raise Refused(_("A threshold is a number, such as 0.5."))
    return Threshold(value, lower_is_better)


def save_first(project: Project, judge: Rater, task: str, threshold: Threshold) -> None:
    """An import never moves a threshold, since the judge's earlier scores stand under it."""
    if saved := raters.thresholds(project).get((judge.key, task)):
        raise Refused(
            _(
                "“%(judge)s” already has the threshold %(value)s for %(task)s. Another threshold or "
                "direction makes another judge: import the scores under a new name.",
                judge=judge.name,
                value=saved.value,
                task=task,
            )
        )
    tuning.set_threshold(project, judge, task, threshold)


def unsettled_scores(project: Project) -> list[waiting_scores.WaitingScores]:
    return [scores for scores in waiting_scores.scores(project) if scores.task not in SHARE_TASKS]


def settle(
    project: Project, judge: str, value: float, lower_is_better: bool | None, task: str | None = None
) -> list[str]:
    """Give a judge's waiting scores their threshold, and return the tasks that now count."""
    with project.writing():
        waiting = unsettled_scores(project)
        meant = [w for w in waiting if w.judge.casefold() == judge.casefold() and task in (None, w.task)]
        rater = raters.named(project, judge)
        if not meant or rater is None:
            names = ", ".join(dict.fromkeys(w.judge for w in waiting)) or "–"
            raise Refused(
                _(
                    "No scores of “%(judge)s” wait for a threshold. These do: %(names)s.",
                    judge=judge,
                    names=names,
                )
            )
        for scores in meant:
            direction = scores.lower_is_better if lower_is_better is None else lower_is_better
            if direction is None:
                raise Refused(
                    _("Their file leaves it open, so say whether higher or lower scores are better.")
                )
            tuning.set_threshold(project, rater, scores.task, checked(value, direction))
    return [scores.task for scores in meant]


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
