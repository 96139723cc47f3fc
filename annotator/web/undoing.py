"""The list of imports, and undoing one."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from werkzeug import Response

from annotator.errors import Refused
from annotator.importing import undoing
from annotator.language import _
from annotator.web.access import project

blueprint = Blueprint("undoing", __name__, url_prefix="/data/history")


@blueprint.get("/")
def index() -> str:
    listed = undoing.listed(project())
    return render_template("undoing/index.html", imports=listed[::-1], untraced=undoing.untraced(project()))


@blueprint.get("/<int:number>")
def preview(number: int) -> str:
    try:
        tried = undoing.undo(project(), number, dry_run=True)
    except Refused as refusal:
        return render_template("undoing/preview.html", number=number, refusal=refusal)
    return render_template("undoing/preview.html", number=number, tried=tried)


@blueprint.post("/<int:number>")
def undo(number: int) -> Response:
    agreed = request.form.get("agreed", 0, int)
    try:
        done = undoing.undo(project(), number, backup="backup" in request.form, agreed=agreed)
    except Refused as refusal:
        flash(str(refusal), "error")
        return redirect(url_for(".preview", number=number), 303)
    flash(" ".join(done.warnings) or _("Import %(number)d is undone.", number=number))
    if done.backup:
        flash(_("The backup is on the server, at %(path)s.", path=done.backup.resolve()))
    return redirect(url_for(".index"), 303)
