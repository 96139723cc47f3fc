"""Applying the changes that a browser sends from its outbox, which may send one more than once."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from annotator.errors import Refused
from annotator.store import Project

Sent = TypeVar("Sent")


def apply_once(
    project: Project, changes: Mapping[str, Sent], apply: Callable[[Sent], None]
) -> dict[str, str]:
    """Apply the changes in order, each id once, and give the reason for each one that `apply` refuses.

    A refusal does not hold up the rest. It is not recorded, so it is told again if its reply was lost.
    """
    refusals = {}
    with project.writing():
        for id, change in changes.items():
            if project.value("select 1 from changes where id = ?", [id]):
                continue
            try:
                apply(change)
            except Refused as refusal:
                refusals[id] = str(refusal)
            else:
                project.execute("insert into changes values (?)", [id])
    return refusals
