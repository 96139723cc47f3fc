"""How many errors a lead will accept from a judge, and which slices they keep for people."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from annotator.errors import Refused
from annotator.language import _
from annotator.stats.verdict import DEFAULT_LIMIT
from annotator.store import Project, settings

LEAST, MOST = 0.01, 0.5  # past one half, a coin would be trusted

Limits = dict[tuple[str | None, str | None], float]  # by task and slice; None is any


class KeptSlice(NamedTuple):
    task: str | None  # None is every task
    slice: str


class TaskLimits(NamedTuple):
    """All that a lead has set for one task."""

    whole: float
    by_slice: dict[str, float]  # the slices that have a limit of their own
    kept: list[str]  # for people


def load(project: Project) -> Limits:
    stored: list[dict[str, Any]] = settings.get(project, "limits", [])
    return {(each["task"], each["slice"]): each["limit"] for each in stored}


def limit_for(limits: Limits, task: str, slice: str | None) -> float:
    """The most specific limit. Between a task's and a slice's, the stricter one holds."""
    if (task, slice) in limits:
        return limits[task, slice]
    partial = [limits[key] for key in ((task, None), (None, slice)) if key in limits and any(key)]
    return min(partial, default=limits.get((None, None), DEFAULT_LIMIT))


def for_task(limits: Limits, kept_slices: Iterable[KeptSlice], task: str) -> TaskLimits:
    by_slice = {name: limit_for(limits, task, name) for of, name in limits if name and of in (task, None)}
    for_people = [each.slice for each in kept_slices if each.task in (task, None)]
    return TaskLimits(limit_for(limits, task, None), by_slice, for_people)


def kept(project: Project) -> list[KeptSlice]:
    stored: list[dict[str, Any]] = settings.get(project, "kept_slices", [])
    return [KeptSlice(**each) for each in stored]


def keep(project: Project, chosen: KeptSlice, *, release: bool = False) -> None:
    with project.writing():
        others = [each for each in kept(project) if each != chosen]
        settings.save(
            project, kept_slices=[each._asdict() for each in (others if release else [*others, chosen])]
        )


def change(project: Project, task: str | None, slice: str | None, limit: float | None) -> None:
    """Set a limit, or remove it with None."""
    if limit is not None and not LEAST <= limit <= MOST:
        raise Refused(_("A limit is from %(least)d%% to %(most)d%%.", least=LEAST * 100, most=MOST * 100))
    with project.writing():
        changed = {**load(project), (task, slice): limit}
        kept = [{"task": key[0], "slice": key[1], "limit": value} for key, value in changed.items() if value]
        settings.save(project, limits=kept)
