"""Joining judges into a panel."""

from collections.abc import Sequence

from annotator.errors import Refused
from annotator.language import _
from annotator.model.items import with_whole
from annotator.model.records import Rater
from annotator.store import Project, panels, raters


def create(project: Project, name: str, member_names: Sequence[str]) -> Rater:
    """A panel's members never change, since what it has earned would not hold for others."""
    name = name.strip()
    with project.writing():
        if not name:
            raise Refused(_("A panel needs a name."))
        if raters.named(project, name):
            raise Refused(_("The name “%(name)s” is taken. Give the panel another.", name=name))
        members = list(dict.fromkeys(_member(project, each) for each in member_names))
        if len(members) < 2:
            raise Refused(_("A panel needs at least two judges."))
        if not set.intersection(*(_tasks(project, member) for member in members)):
            raise Refused(_("These judges have no task in common."))
        return panels.add(project, name, members)


def remove(project: Project, name: str) -> None:
    with project.writing():
        panel = raters.named(project, name)
        if panel is None or panel.key not in panels.load(project):
            raise Refused(_("There is no panel called “%(name)s”.", name=name))
        panels.remove(project, panel)


def candidates(project: Project) -> list[Rater]:
    """The judges that can be members."""
    existing = panels.load(project)
    return [
        each for each in raters.load(project).values() if each.kind == "judge" and each.key not in existing
    ]


def _member(project: Project, name: str) -> Rater:
    judge, possible = raters.named(project, name), candidates(project)
    if judge is None or judge not in possible:
        names = _(", ").join(each.name for each in possible) or "–"
        raise Refused(_("“%(name)s” is no single judge. Choose from: %(names)s", name=name, names=names))
    return judge


def _tasks(project: Project, judge: Rater) -> set[str]:
    return {name for task in panels.tasks_of(project, judge) for name in with_whole(task)}
