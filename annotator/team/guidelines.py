"""A task's guideline: its versions, and asking again what was labelled under an older one."""

from annotator.errors import Refused
from annotator.language import _, translate
from annotator.model.tasks import Task
from annotator.store import Project, assignments, labels, raters, tasks


def edit(project: Project, task: Task, text: str, edited_version: int | None = None) -> bool:
    """Make this the guideline's next version, unless it is the same. Say whether it was new."""
    text = text.replace("\r\n", "\n").strip()
    with project.writing():
        task = tasks.load(project)[task.name]
        if text in (task.guideline, translate(task.guideline)):
            return False
        if edited_version not in (None, task.guideline_version):
            raise Refused(
                _("Someone has saved a newer version, shown here. Save again to replace it with yours.")
            )
        tasks.add_guideline(project, task, text)
    return True


def send_back(project: Project, task: Task) -> None:
    """Ask again what was labelled under an older version. Those labels count until they are replaced."""
    with project.writing():
        tasks.save(project, task.name, oldest_guideline=task.guideline_version)
        assignments.reopen(project)


def older_labels(project: Project, task: Task) -> tuple[int, dict[str, int]]:
    """How many labels are under an older version, and by reason how many cannot be asked again."""
    counts, active = labels.count_by_guideline(project, task.name), raters.with_links(project)
    older = [(rater, count) for (version, rater), count in counts.items() if version < task.guideline_version]
    total = sum(count for _rater, count in older)
    if task.mark:
        return total, {_("This task is a mark, which is offered and never asked."): total}
    if not task.enabled:
        return total, {_("This task is turned off. Turn it on first."): total}
    absent = sum(count for rater, count in older if rater not in active)
    return total, {_("The people who gave them cannot sign in."): absent} if absent else {}
