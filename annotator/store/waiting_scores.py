"""Judges' scores that count for nothing yet, since nobody has given their threshold."""

from typing import NamedTuple

from annotator.store import Project


class WaitingScores(NamedTuple):
    judge: str
    task: str
    number: int
    lowest: float
    highest: float
    lower_is_better: bool | None  # where their file said


def scores(project: Project) -> list[WaitingScores]:
    rows = project.execute(
        """
        select name, task, count(*), min(score), max(score), max(json_extract(detail, '$.lower_is_better'))
        from labels join raters on raters.key = rater
        where score is not null and value is null
          and (rater, task) not in (select rater, task from thresholds)
        group by rater, task
        """
    )
    return [WaitingScores._make((*row[:5], None if row[5] is None else bool(row[5]))) for row in rows]
