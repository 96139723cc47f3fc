"""Making and removing panels."""

from typing import Any

from flask import flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.calibration import panels
from annotator.errors import Refused
from annotator.language import _
from annotator.store import panels as stored_panels
from annotator.store import raters
from annotator.web.access import project


def panel_choices() -> dict[str, Any]:
    known = raters.load(project())
    existing = {known[key]: members for key, members in stored_panels.load(project()).items()}
    return {"judges": panels.candidates(project()), "panels": existing}


def panel() -> str | tuple[str, int] | Response:
    if request.method != "POST":
        return render_template("calibration/panel.html")
    try:
        made = panels.create(project(), request.form.get("name", ""), request.form.getlist("member"))
    except Refused as refusal:
        return render_template("calibration/panel.html", refusal=refusal), 422
    return redirect(url_for("calibration.index", judge=made.key), 303)


def remove_panel() -> Response:
    panels.remove(project(), request.form.get("name", ""))
    flash(_("The panel is removed. Its members stay."))
    return redirect(url_for("judging.index"), 303)
