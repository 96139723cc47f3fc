"""The lead's page for people: inviting, revoking, specialists, and how many label each case."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, IntegerField, StringField
from wtforms.validators import DataRequired, InputRequired, Length, NumberRange

from annotator.language import N_, _
from annotator.model.records import Rater
from annotator.store import assignments, cases, raters, settings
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
    people = [rater for rater in raters.load(project()).values() if rater.kind == "person"]
    return render_template(
        "team/index.html",
        people=people,
        with_links=raters.with_links(project()),
        finished={rater.key: assignments.finished_count(project(), rater.key) for rater in people},
        specialties=raters.specialties(project()),
        slices=cases.slices(project()),
        invite_form=InviteForm(formdata=None),
        settings_form=settings_form or SettingsForm(formdata=None, obj=settings.load(project())),
        **invited,
    )


@blueprint.get("/")
def index() -> str:
    return _page()


@blueprint.post("/links")
def invite() -> str:
    """The link is shown in this reply alone: it is stored nowhere, not even in a cookie."""
    typed = InviteForm().data
    token = people.invite(project(), typed["invitee"] or "", lead=typed["lead"])
    return _page(invitee=typed["invitee"], link=url_for("access.sign_in", token=token, _external=True))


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
    return redirect(url_for(".index"), 303)


@blueprint.post("/settings")
def save_settings() -> ResponseReturnValue:
    form = SettingsForm()
    if not form.validate():
        return _page(form)
    settings.save(project(), **{name: form.data[name] for name in ("name", "overlap", "overlap_percent")})
    flash(_("The settings are saved."))
    return redirect(url_for(".index"), 303)
