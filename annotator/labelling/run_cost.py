"""What it would cost to have a run labelled, for each of the lead's choices."""

from annotator.labelling import workload
from annotator.model.records import Run
from annotator.store import Project, runs
from annotator.store.checks import of_run
from annotator.team import asking, checks

_SAMPLED = 100  # a check's cost is estimated from so many answers, evenly spread


def of_choices(project: Project, run: Run) -> dict[str, int]:
    """In questions for one person. A log can only be checked."""
    if run.is_log:
        return {}
    answers = asking.answers_of(project, run)
    loaded = [dossier for dossier, _answer in answers]
    return {name: workload.cost(project, loaded, choose(answers)) for name, choose in asking.CHOICES.items()}


def of_check(project: Project, run: Run, size: int) -> int:
    """About how many questions. The cases are not known until the check is drawn."""
    drawn = {key for check in of_run(project, run.key) if not check.against for key in check.cases}
    keys = [key for key in runs.answered_cases(project, run.key) if key not in drawn]
    answers = asking.answers_of(project, run, keys[:: max(1, len(keys) // _SAMPLED)])
    work = checks.work_for(project, answers, checks.usual_tasks(project, [run]))
    return round(
        workload.cost(project, (dossier for dossier, _answer in answers), work) * size / max(1, len(answers))
    )
