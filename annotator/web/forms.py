"""The base of every form."""

from typing import Any

from flask_wtf import FlaskForm
from wtforms.i18n import get_translations

from annotator.language import language


class Form(FlaskForm):  # type: ignore[misc]  # Flask-WTF has no type hints
    """Give labels and descriptions with `N_`; the `field` macro translates them."""

    class Meta:
        def get_translations(self, form: Any) -> Any:
            return get_translations([language.get()])
