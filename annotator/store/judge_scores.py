"""Judges' scores that count by a threshold, and the range of each judge's."""

from typing import NamedTuple

from annotator.store import Project, raters


class JudgeScores(NamedTuple):
    judge: str
    task: str
    number: int
    lowest: float
    highest: float
    lower_is_better: bool | None  # as its threshold says, or else its file
    threshold: float | None  # until there is one, the scores count for nothing


def load(project: Project) -> list[JudgeScores]:
    rows = project.execute(
        """
        select rater, name, task, count(*), min(score), max(score), max(json_extract(detail,
            '$.lower_is_better'))
        from labels join raters on raters.key = rater
        where score is not null and value is null
        group by rater, task
        """
    )
    thresholds, found = raters.thresholds(project), []
    for rater, name, task, number, lowest, highest, lower_is_better in rows:
        value, direction = thresholds.get((rater, task)) or (None, lower_is_better)
        found.append(
            JudgeScores(
                name, task, number, lowest, highest, None if direction is None else bool(direction), value
            )
        )
    return found
