"""The lead's page for people: inviting, revoking, specialists, and how many label each case."""

from flask import Blueprint, abort, current_app, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField, StringField
from wtforms.validators import DataRequired, InputRequired, Length, NumberRange

from annotator.errors import Refused
from annotator.labelling import workload
from annotator.language import N_, _
from annotator.model.records import Rater
from annotator.store import cases, raters, settings
from annotator.team import people
from annotator.web.access import person, project
from annotator.web.forms import Form

blueprint = Blueprint("team", __name__, url_prefix="/team")


class InviteForm(Form):
    invitee = StringField(N_("Their name"), [DataRequired(), Length(max=people.LONGEST_NAME)])
    lead = BooleanField(N_("Also a lead"))


class SettingsForm(Form):
    name = StringField(N_("The project's name"), [DataRequired(), Length(max=60)])
    overlap = IntegerField(N_("People who label a case"), [InputRequired(), NumberRange(1, 100)])
    overlap_percent = IntegerField(
        N_("Percent of the cases that get that many"),
        [InputRequired(), NumberRange(0, 100)],
        description=N_(
            "The rest get one person. One submission is enough for gold; a second shows agreement."
        ),
    )


def _page(settings_form: SettingsForm | None = None, **invited: str) -> str:
    return render_template(
        "team/index.html",
        shares=workload.shares(project()),
        with_links=raters.with_links(project()),
        specialties=raters.specialties(project()),
        slices=cases.slices(project()),
        invite_form=InviteForm(formdata=None),
        settings_form=settings_form or SettingsForm(formdata=None, obj=settings.load(project())),
        **invited,
    )


def _links_to_show() -> dict[int, dict[str, str]]:
    """By lead. A new link waits in memory until its page has shown it once, and is stored nowhere else."""
    waiting: dict[int, dict[str, str]] = current_app.extensions.setdefault("links_to_show", {})
    return waiting


def _show_once(name: str, token: str) -> ResponseReturnValue:
    """A redirect, so that reloading the page makes no further link."""
    _links_to_show()[person().key] = {
        "invitee": name,
        "link": url_for("access.sign_in", token=token, _external=True),
    }
    return redirect(url_for(".index"), 303)


@blueprint.get("/")
def index() -> str:
    return _page(None, **_links_to_show().pop(person().key, {}))


@blueprint.post("/links")
def invite() -> ResponseReturnValue:
    typed = InviteForm().data
    try:
        return _show_once(
            typed["invitee"], people.invite_newcomer(project(), typed["invitee"] or "", lead=typed["lead"])
        )
    except Refused as refusal:
        flash(str(refusal), "error")
        return redirect(url_for(".index"), 303)


@blueprint.post("/<int:key>/links")
def new_link(key: int) -> ResponseReturnValue:
    name = _person_or_404(key).name
    return _show_once(name, people.invite(project(), name))


def _person_or_404(key: int) -> Rater:
    rater = raters.load(project()).get(key)
    return rater if rater and rater.kind == "person" else abort(404)


@blueprint.post("/<int:key>/revoke")
def revoke(key: int) -> ResponseReturnValue:
    revoked = _person_or_404(key)
    people.revoke(project(), person(), revoked.key)
    flash(_("%(name)s can no longer sign in. Their labels are kept.", name=revoked.name))
    return redirect(url_for(".index"), 303)


@blueprint.post("/<int:key>/slices")
def give_slices(key: int) -> ResponseReturnValue:
    people.give_slices(project(), _person_or_404(key).key, request.form.getlist("slice"))
    flash(_("The slices are saved."))
    return redirect(url_for(".index"), 303)


@blueprint.post("/settings")
def save_settings() -> ResponseReturnValue:
    form = SettingsForm()
    if not form.validate():
        return _page(form)
    settings.save(project(), **{name: form.data[name] for name in ("name", "overlap", "overlap_percent")})
    flash(_("The settings are saved."))
    return redirect(url_for(".index"), 303)
