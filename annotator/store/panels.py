"""Panels, and the judges that they are made of."""

from collections.abc import Iterable

from annotator.model.records import Rater
from annotator.store import Project, raters


def load(project: Project) -> dict[int, list[Rater]]:
    """Each panel's key, and its members."""
    known = raters.load(project)
    found: dict[int, list[Rater]] = {}
    for panel, member in project.execute("select panel, member from panel_members order by rowid"):
        found.setdefault(panel, []).append(known[member])
    return found


def add(project: Project, name: str, members: Iterable[Rater]) -> Rater:
    panel = raters.ensure(project, name, "judge")
    project.execute_many("insert into panel_members values (?, ?)", ((panel.key, m.key) for m in members))
    return panel


def remove(project: Project, panel: Rater) -> None:
    project.execute("delete from panel_members where panel = ?", [panel.key])
    project.execute("delete from raters where key = ?", [panel.key])


def tasks_of(project: Project, judge: Rater) -> set[str]:
    """The tasks that a judge has labelled, or was written for."""
    sql = (
        "select task from labels where rater = :key union select task from judge_versions where rater = :key"
    )
    return {task for (task,) in project.execute(sql, {"key": judge.key})}
