"""The calibration pages. All show totals alone, except those of `items`."""

from flask import Blueprint

from annotator.calibration import advice, next_steps
from annotator.web.calibration import (
    arguments,
    downloads,
    items,
    judges,
    left_to_people,
    limits,
    panels,
    people,
    score_thresholds,
)

blueprint = Blueprint("calibration", __name__, url_prefix="/calibration")
blueprint.add_app_template_global(arguments.calibration_url)
blueprint.add_app_template_global(panels.panel_choices)
blueprint.record_once(
    lambda state: state.app.jinja_env.globals.update(calibration_advice=advice, calibration_steps=next_steps)
)
blueprint.context_processor(arguments.filters)

blueprint.get("/")(judges.index)
blueprint.get("/ranking")(judges.ranking)
blueprint.get("/compare")(judges.compare)
blueprint.get("/people")(people.people)
blueprint.get("/people/items")(items.people_items)
blueprint.get("/people/key-points")(items.key_points)
blueprint.get("/items")(items.items)
blueprint.get("/scores")(score_thresholds.scores)
blueprint.get("/report.html")(downloads.report_html)
blueprint.get("/figures.csv")(downloads.figures_csv)
blueprint.route("/threshold", methods=["GET", "POST"])(score_thresholds.threshold)
blueprint.route("/limits", methods=["GET", "POST"])(limits.limits)
blueprint.post("/limits/kept")(limits.keep)
blueprint.route("/panel", methods=["GET", "POST"])(panels.panel)
blueprint.post("/panel/remove")(panels.remove_panel)
blueprint.get("/queue/<int:run>")(left_to_people.queue)
blueprint.post("/queue/<int:run>")(left_to_people.ask)
