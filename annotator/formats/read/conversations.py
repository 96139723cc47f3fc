"""The turns of a conversation, under the usual names of roles."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from annotator.errors import Refused
from annotator.formats.read import cells, nesting
from annotator.formats.read.fields import folded
from annotator.language import _
from annotator.model.records import Turn

_USER = "user human customer client question query q 用户 客户 问 问题"
_ASSISTANT = "assistant ai agent bot model gpt chatbot answer response a 助手 客服 答 回答"
_ROLES: dict[str, Literal["user", "assistant"] | None] = {
    **dict.fromkeys(_USER.split(), "user"),
    **dict.fromkeys(_ASSISTANT.split(), "assistant"),
    **dict.fromkeys(("system", "developer", "tool", "function")),  # the asker did not see these
}
_ROLE_KEYS = ("role", "speaker", "from", "sender", "author", "type")
_TURN_SUFFIX = re.compile(r"(?:s|_(?:message|msg|text|input|query|question|response|reply|answer))$")
_TYPED_ROLE = re.compile(rf"^\s*({'|'.join(_ROLES)})\s*[:：]\s*", re.I | re.M)


def is_conversation(value: object) -> bool:
    """Whether a question's place holds a list of messages."""
    found = cells.structured(value)
    return isinstance(found, list) and any(_role_of(item) in _ROLES for item in found)


def turns(value: object) -> list[Turn]:
    """From messages, from pairs of question and answer, or from a cell with lines such as "User: …"."""
    found = cells.structured(value)
    if isinstance(found, str):
        before, *parts = _TYPED_ROLE.split(found)
        said = [("user", before), *zip(parts[::2], parts[1::2], strict=True)]
    else:
        said = [pair for position, item in enumerate(cells.items(found)) for pair in _said(item, position)]
    spoken = []
    for name, content in said:
        if name.casefold() not in _ROLES:
            raise Refused(_("The role “%(role).40s” is neither “user” nor “assistant”.", role=name))
        role = _ROLES[name.casefold()]
        if role and (text := _words(content)):
            spoken.append(Turn(role, text))
    return spoken


def _words(content: Any) -> str:
    if isinstance(content, list):  # of its parts, only the texts can be shown
        content = [p for p in content if not isinstance(p, Mapping) or "text" in str(p.get("type", "text"))]
    return (content if isinstance(content, str) else "\n".join(nesting.texts([content]))).strip()


def _role_of(item: object) -> str | None:
    if isinstance(item, Mapping):
        said = item["kwargs"] if isinstance(item.get("kwargs"), Mapping) else item  # LangChain's `dumpd`
        return next((said[key].casefold() for key in _ROLE_KEYS if isinstance(said.get(key), str)), None)
    is_pair = isinstance(item, list) and len(item) == 2 and str(item[0]).casefold() in _ROLES
    return str(item[0]).casefold() if is_pair and isinstance(item, list) else None


def _said(item: Any, position: int) -> Iterator[tuple[str, Any]]:
    if role := _role_of(item):
        is_object = isinstance(item, Mapping)
        yield (
            role,
            item.get("content", item.get("utterance", item.get("kwargs", item))) if is_object else item[1],
        )
    elif isinstance(item, Mapping):
        yield from _exchange(item)
    elif isinstance(item, list) and len(item) == 2:
        yield from zip(("user", "assistant"), item, strict=True)
    elif typed := _TYPED_ROLE.match(cells.text(item)):
        yield typed[1], item[typed.end() :]
    else:
        yield ("user", "assistant")[position % 2], item


def _exchange(item: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A question and its reply under keys such as `query`, `answers` or `bot_message`."""
    names = {key: _TURN_SUFFIX.sub("", folded(key)) for key in item}
    named = [(name, item[key]) for key, name in names.items() if name in _ROLES]
    roles = {_ROLES[name] for name, _content in named}
    # Beside one side of the exchange, any other text may be the other side.
    has_more = any(name not in _ROLES and isinstance(item[key], str | list) for key, name in names.items())
    if not named or (has_more and not roles >= {"user", "assistant"}):
        raise Refused(
            _(
                "A turn needs a “role” and a “content”, or a “question” and an “answer”. This one has: "
                "%(keys).200s.",
                keys=", ".join(item),
            )
        )
    return sorted(named, key=lambda pair: _ROLES[pair[0]] != "user")
