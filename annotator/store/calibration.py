"""What calibration asks of the project as a whole."""

from annotator.store import Project


def judge_was_seen(project: Project) -> bool:
    return bool(project.value("select 1 from reveals where judge"))


def labelled_cases(project: Project) -> list[int]:
    """The cases on which a person or a case file has said anything."""
    sql = "select distinct case_key from labels where origin not in ('judge', 'suggested') order by 1"
    return [key for (key,) in project.execute(sql)]
