"""How many cases each run answered."""

from annotator.store import Project


def load(project: Project) -> dict[int, int]:
    return dict(project.execute("select run, count(*) from answers group by run"))
