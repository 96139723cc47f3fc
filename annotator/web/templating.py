"""What every template can use: translation, the project's settings, and users' text made readable."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from flask import Flask
from markupsafe import Markup, escape

from annotator.labelling import claim_edits, passage_search
from annotator.language import LANGUAGES, language, translate, translate_plural
from annotator.model.corpus_versions import points_for
from annotator.model.key_points import working_list
from annotator.store import settings
from annotator.text.claims import lead_in
from annotator.text.quotes import letters
from annotator.web import marked_answer
from annotator.web.access import project, project_tag, this_page

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_BE_MARKDOWN = re.compile(r"^#{1,6} |\*\*|`|-\s*\||\|\s*:?-", re.MULTILINE)
_MARKS = re.compile(r"^\s*(#+|[-*>]|[-|: ]{3,}$)\s|\*\*|```\w*|\|", re.MULTILINE)
_TAG = re.compile(r"<[^>]*>")


def install(app: Flask) -> None:
    jinja = app.jinja_env
    jinja.trim_blocks = jinja.lstrip_blocks = True
    jinja.add_extension("jinja2.ext.do")
    jinja.add_extension("jinja2.ext.i18n")
    jinja.install_gettext_callables(translate, translate_plural, newstyle=True)  # type: ignore[attr-defined]
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    jinja.filters.update(translate=translate, passage=passage, excerpt=excerpt, prose=prose)
    jinja.tests.update(link=is_link)
    jinja.globals.update(
        _=jinja.globals["gettext"],  # Jinja's own alias looks it up again at each call
        LANGUAGES=LANGUAGES,
        best_in_doc=lambda *asked: passage_search.best_in_doc(project(), *asked),
        language=language.get,
        lead_in=lead_in,
        project_settings=lambda: settings.load(project()),
        project_tag=project_tag(app.config["SECRET_KEY"]),
        render_answer=marked_answer.render,
        source_numbers=claim_edits.numbers,
        this_page=this_page,
        working_list=working_list,
        points_for=points_for,
        zip=zip,
    )


def excerpt(text: str) -> str:
    """An answer's opening on one line, without the marks of Markdown."""
    return " ".join(_MARKS.sub(" ", text[:2000]).split())


def is_link(address: str | None) -> bool:
    return bool(address and address.lower().startswith(("http://", "https://")))


@cache
def _markdown(*rules: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def as_written(renderer: Any, tokens: list[Any], index: int, options: Any, env: Any) -> str:
        token = tokens[index]
        return str(
            renderer.renderToken(tokens, index, options, env) if token.markup == "**" else token.markup
        )

    # No HTML, links or images, so nothing in a user's text is live. 2*3*4 and __init__ stay as they are.
    parser = MarkdownIt("zero", {"breaks": True}).enable(
        ["table", "emphasis", "backticks", "newline", *rules]
    )
    for name in ("em_open", "em_close", "strong_open", "strong_close"):
        parser.add_render_rule(name, as_written)
    return parser


@lru_cache
def prose(text: str) -> Markup:
    """Markdown that a lead wrote, such as a guideline."""
    return Markup(_without_styles(_markdown("list", "blockquote", "heading").render(text)))


def passage(text: str) -> Markup:
    """A passage with its tables and headings. It is shown as plain text where Markdown would hide a word."""
    if _MAY_BE_MARKDOWN.search(text):
        html = _markdown("heading").render(text)
        if letters(Markup(_TAG.sub("", html)).unescape()) == letters(text):
            return Markup(_without_styles(re.sub(r"<(/?)h\d>", r"<\1header>", html)))
    return Markup('<p class="plain">%s</p>') % escape(text)


def _without_styles(html: str) -> str:
    """The content security policy forbids the inline styles that align a table's cells."""
    return re.sub(r'<(t[hd]) style="[^"]*">', r"<\1>", html)
