"""Judge versions, and the cases that each may not be measured on."""

import json

from annotator.store import Project


def exclusions(project: Project) -> list[tuple[int, str, list[int], list[int] | None]]:
    """Each version's rater and task, the cases that its prompt quotes, and those that it was tuned on."""
    rows = project.execute("select rater, task, left_out, coalesce(tuned_on, 'null') from judge_versions")
    return [(rater, task, json.loads(left_out), json.loads(tuned)) for rater, task, left_out, tuned in rows]


def labelled_cases(project: Project, tasks: list[str]) -> set[int]:
    """The cases in which anyone but a judge has given a value under one of these tasks."""
    rows = project.execute(
        """with chosen as (select value from json_each(?))
           select case_key from labels where origin not in ('judge', 'suggested') and task in chosen
           union select case_key from decisions where task in chosen""",
        [json.dumps(tasks)],
    )
    return {case for (case,) in rows}
