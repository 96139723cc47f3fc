from flask import Blueprint

from annotator.web import holdout

blueprint = Blueprint("judges", __name__, url_prefix="/judges")
blueprint.register_blueprint(holdout.blueprint)


@blueprint.get("/")
def index() -> str:
    return ""


def resume(project: object) -> None:
    pass
