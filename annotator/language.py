"""Messages in the reader's language. It needs no Flask, so workflows can word their own errors."""

from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

LANGUAGES = {"en": "English", "zh": "中文"}
language = ContextVar("language", default="en")


@cache
def _catalog(code: str) -> NullTranslations:
    if code == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    # Compiled on first use, so that the project has no build step.
    compiled = BytesIO()
    with (Path(__file__).parent / "locale" / f"{code}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)


def translate(message: str) -> str:
    return message and _catalog(language.get()).gettext(message)


def translate_plural(singular: str, plural: str, num: int) -> str:
    return _catalog(language.get()).ngettext(singular, plural, num)


def _(message: str, /, **values: object) -> str:
    return translate(message) % values


def ngettext(singular: str, plural: str, num: int, /, **values: object) -> str:
    return translate_plural(singular, plural, num) % {"num": num, **values}


def N_(message: str) -> str:
    """Mark a constant for the catalog. It is passed to `translate` where it is shown."""
    return message
