"""Which passages of a case a person added from a search."""

from annotator.store import Project, assignments, cases


def add(project: Project, case: int, chunk: int, person: int) -> None:
    cases.add_to_pool(project, {(case, chunk): True})
    project.execute("update pool set added_by = ? where case_key = ? and chunk = ?", [person, case, chunk])


def adders(project: Project, case: int) -> dict[int, int]:
    """Each such passage, with who added it."""
    sql = "select chunk, added_by from pool where case_key = ? and added_by is not null"
    return dict(project.execute(sql, [case]))


def remove(project: Project, case: int, chunk: int) -> None:
    """Nobody is asked about it any more. Its row stays, since the history of labels refers to it."""
    sql = "update pool set asked = 0, added_by = null where case_key = ? and chunk = ?"
    project.execute(sql, [case, chunk])
    assignments.reopen(project, [case])
