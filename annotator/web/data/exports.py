"""Downloads. They show what others have labelled, so each is recorded as seen."""

from collections import Counter
from io import BytesIO

from flask import Blueprint, abort, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from annotator import exporting
from annotator.exporting import gold_lines, releases
from annotator.formats.gold import SCHEMA
from annotator.language import _
from annotator.store import dossiers
from annotator.store import releases as stored
from annotator.web.access import project
from annotator.web.blindness import reveal, viewer

blueprint = Blueprint("exports", __name__)


def download(name: str, content: bytes) -> ResponseReturnValue:
    return send_file(BytesIO(content), as_attachment=True, download_name=name)


@blueprint.get("/gold-counts")
def counts() -> str:
    """It reads every case, so the page asks for it after it has loaded."""
    gold = gold_lines.collect(project())
    found = Counter({"gold": len(gold.lines), **{reason: len(ids) for reason, ids in gold.left_out.items()}})
    return render_template("data/_gold_counts.html", found=found)


@blueprint.get("/gold")
def gold() -> ResponseReturnValue:
    asked, loaded = request.args, dossiers.load(project())
    export = exporting.gold(
        project(),
        asked.get("format", "jsonl"),
        run=asked.get("run"),
        release=asked.get("release"),
        loaded=loaded,
    )
    shown = [each for each in loaded if each.case.id in export.cases]
    reveal((step for each in shown for step in each.steps()), loaded=shown)
    return download(*export.as_download())


@blueprint.get("/labels")
def labels() -> ResponseReturnValue:
    return download(*exporting.labels(project(), request.args.get("format", "jsonl"), viewer()).as_download())


@blueprint.get("/gold.schema.json")
def schema() -> ResponseReturnValue:
    return download(SCHEMA.name, SCHEMA.read_bytes())


@blueprint.post("/releases")
def freeze() -> ResponseReturnValue:
    release, _notes = releases.freeze(project(), request.form.get("name", "").strip())
    flash(_("The release %(name)s is frozen.", name=release.name))
    return redirect(url_for(".release", key=release.key), 303)


@blueprint.get("/releases/<int:key>")
def release(key: int) -> str:
    found = next((each for each in stored.load(project()) if each.key == key), None) or abort(404)
    return render_template("data/release.html", release=found, targets=exporting.TARGETS)
