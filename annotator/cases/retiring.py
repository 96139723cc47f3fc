"""Taking cases and runs out of use, and bringing them back. Their labels are kept."""

from collections.abc import Collection

from annotator.errors import Refused
from annotator.language import _
from annotator.model.records import Rater
from annotator.store import Project, assignments, cases, retiring

LONGEST_REASON = 2000


def keys_of(project: Project, ids: Collection[str]) -> list[int]:
    known = {case.id: case.key for case in cases.load(project)}
    if unknown := [id for id in ids if id not in known]:
        raise Refused(_("There is no case “%(case)s”.", case=unknown[0]))
    return [known[id] for id in ids]


def retire(project: Project, keys: Collection[int]) -> int:
    """Take the cases out of labelling, scoring and export. Say how many were in use."""
    with project.writing():
        retiring.clear_unusable(project, keys)
        return retiring.retire_cases(project, keys, True)


def restore(project: Project, keys: Collection[int]) -> int:
    """Put the cases back into use, also where an expert had called them unusable."""
    with project.writing():
        retiring.clear_unusable(project, keys)
        assignments.reopen(project, keys)
        return retiring.retire_cases(project, keys, False)


def retire_runs(project: Project, keys: Collection[int]) -> int:
    with project.writing():
        return retiring.retire_runs(project, keys, True)


def restore_runs(project: Project, keys: Collection[int]) -> int:
    with project.writing():
        assignments.reopen(project)
        return retiring.retire_runs(project, keys, False)


def flag_unusable(project: Project, person: Rater, case: int, reason: str) -> None:
    """Nobody gets the case until the lead has retired it or kept it."""
    with project.writing():
        retiring.add_unusable(project, case, person.key, reason.strip()[:LONGEST_REASON])
