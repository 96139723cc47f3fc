"""Agreement among people."""

from typing import Any

from flask import render_template

from annotator.calibration import Report, point_overlap
from annotator.calibration.score_thresholds import scored_tasks
from annotator.web.calibration import arguments


def people() -> str:
    return show_people(arguments.report())


def about_people(report: Report) -> dict[str, Any]:
    return {
        "compared": [row for row in report.people.values() if row.items],
        "point_overlap": point_overlap.overlap(point_overlap.list_pairs(report.cases)),
    }


def show_people(report: Report) -> str:
    found = about_people(report)
    named = arguments.named_task([row.task for row in found["compared"]])
    weakest = max(found["compared"], key=lambda row: (row.guideline_needs_work, row.differing), default=None)
    return render_template(
        "calibration/people.html",
        report=report,
        chosen=report.people[named.name] if named else weakest,
        has_scores=not report.judged_tasks and bool(scored_tasks(report)),
        **found,
    )
