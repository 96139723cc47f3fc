"""What a calibration address chooses: a run, a guideline version, a judge, a task and a slice."""

from collections.abc import Iterable, Sequence
from typing import Any

from flask import abort, request, url_for

from annotator import calibration
from annotator.calibration import Report, Scope
from annotator.model.records import Rater
from annotator.model.tasks import Task
from annotator.store import runs, tasks
from annotator.web.access import project


def scope() -> Scope:
    chosen = Scope(request.args.get("run", type=int), request.args.get("guideline", type=int))
    return chosen if chosen.run is None or chosen.run in runs.load(project()) else abort(404)


def report() -> Report:
    return calibration.report(project(), scope())


def calibration_url(view: str, **values: Any) -> str:
    """The address of a calibration page, with the judge and the filters of this one."""
    kept: dict[str, Any] = {name: request.args.get(name) or None for name in ("judge", *Scope._fields)}
    return url_for(f"calibration.{view}", **kept | values)


def filters() -> dict[str, Any]:
    newest = max(task.guideline_version for task in tasks.load(project()).values())
    return {"runs": runs.load(project()), "guidelines": range(1, newest + 1)}


def named_judge(judges: Iterable[Rater], argument: str = "judge") -> Rater | None:
    if not (key := request.args.get(argument)):
        return None
    return next((judge for judge in judges if str(judge.key) == key), None) or abort(404)


def named_task(among: Sequence[Task]) -> Task | None:
    """None where it is not among these, as after choosing another judge."""
    return next((task for task in among if task.name == request.args.get("task")), None)


def named_slice(found: Report) -> str | None:
    name = request.args.get("slice") or None
    return name if name is None or name in found.slices else abort(404)
