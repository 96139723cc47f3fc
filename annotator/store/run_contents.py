"""What a whole run holds, and who has labelled it. This is read without loading its cases."""

from collections import Counter, defaultdict

from annotator.model.records import Run
from annotator.store import Project, labels, runs

_COUNTS = """select task, rater, count(distinct answers.case_key) from answers
    cross join labels on labels.case_key = answers.case_key and {origins} and answer {is_ours}
    where run = ? and {condition} group by 1, 2"""
_SUBMITTED = """value is not null and origin != 'suggested' and (origin not in ('page', 'filled') or exists (
    select 1 from submissions where case_key = labels.case_key and answer is labels.answer
    and rater = labels.rater and last_label >= labels.key))"""
# A score means nothing until it has a threshold.
_USABLE = """(value is not null or score is null
    or (rater, task) in (select rater, task from thresholds))"""


def has_answers(project: Project, run: Run) -> bool:
    return bool(project.value("select 1 from answers where run = ? and text is not null", [run.key]))


def has_sources(project: Project, run: Run) -> bool:
    rows = project.execute(f"select {runs.ANSWER_COLUMNS} from answers where run = ?", [run.key])
    return any(runs.answer_from_row(row, {run.key: run}).sources for row in rows)


def neighbours(project: Project, run: Run, case: int) -> list[Run]:
    """The runs just before and after this one that answered the case."""
    known = runs.load(project)
    rows = project.execute("select run from answers where case_key = ? order by run", [case])
    in_use = [known[key] for (key,) in rows if not known[key].retired]
    return [each for each in in_use if each < run][-1:] + [each for each in in_use if each > run][:1]


def labelled_by_people(project: Project, run: Run) -> set[str]:
    """The tasks with a person's label on any of the run's answers, or on the evidence of its cases."""
    return set(_counts(project, run, labels.BY_PEOPLE, _SUBMITTED))


def labelled_by_judges(project: Project, run: Run) -> dict[str, Counter[int]]:
    """By task, how many of the run's cases each judge was asked about."""
    return _counts(project, run, "origin = 'judge'", _USABLE)


def _counts(project: Project, run: Run, origins: str, condition: str) -> dict[str, Counter[int]]:
    found: dict[str, Counter[int]] = defaultdict(Counter)
    for is_ours in ("is null", "= answers.key"):  # apart, so that each can use the index
        sql = _COUNTS.format(origins=origins, is_ours=is_ours, condition=condition)
        for task, rater, cases in project.execute(sql, [run.key]):
            found[task][rater] += cases
    return found
