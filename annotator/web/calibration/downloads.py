"""The report to take away. Both files hold totals alone, and no label or text of a case."""

from datetime import date
from pathlib import Path

from flask import Response, current_app, g, render_template

from annotator.blindness.test_split import hidden_cases
from annotator.calibration import next_steps, spreadsheet
from annotator.calibration.score_thresholds import Scores, scored_tasks
from annotator.formats.write.encoding import csv_bytes
from annotator.web.access import project
from annotator.web.blindness import require_split_decision
from annotator.web.calibration import arguments
from annotator.web.calibration.judges import chosen_judge, comparisons
from annotator.web.calibration.people import about_people


def _download(content: str | bytes, name: str, mimetype: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, mimetype=mimetype, headers=headers)


def report_html() -> Response:
    report, static = arguments.report(), Path(current_app.static_folder or "")
    judge = chosen_judge(report)
    if judge in scored_tasks(report):
        require_split_decision()
    hidden = hidden_cases(project())
    scored = [Scores(report, judge, t, hidden) for t in scored_tasks(report).get(judge, [])] if judge else []
    first = arguments.named_judge(report.raters.values(), "a")
    g.standalone = True  # figures are then drawn without links
    page = render_template(
        "calibration/report.html",
        report=report,
        judge=judge,
        rows=report.task_rows(judge) if judge else [],
        scored=scored,
        asked=report.asked_rows(judge) if judge else [],
        steps=next_steps.for_judge(report, judge) if judge else [],
        scope=arguments.scope(),
        first=first,
        **comparisons(report, first, judge),
        today=date.today(),
        styles="".join((static / name).read_text("utf-8") for name in ("app.css", "calibration.css")),
        **about_people(report),
    )
    return _download(page, "calibration.html", "text/html")


def figures_csv() -> Response:
    return _download(csv_bytes(spreadsheet.table(arguments.report())), "calibration.csv", "text/csv")
