"""Reading a server's reply. Whatever is not one clear label on the scale is no verdict."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from annotator.language import _
from annotator.model.tasks import UNSURE, Task

_OBJECT_START = re.compile(r'\{\s*"')
_Pairs = list[tuple[str, Any]]


class JudgeLabel(NamedTuple):
    value: str | None  # None is no verdict, and the reason says why
    reason: str
    confidence: float | None = None
    unsupported: tuple[str, ...] = ()


class Reply:
    """A body as it came. Servers and proxies send every shape, so each part may be missing."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._body = _parsed(text)

    def _part(self, *path: str | int) -> Any:
        part = self._body
        try:
            for step in path:
                part = part[step]
        except (LookupError, TypeError):
            return None
        return part

    @property
    def model(self) -> str | None:
        return _text(self._part("model")) or None

    @property
    def tokens(self) -> tuple[int, int]:
        return _count(self._part("usage", "prompt_tokens")), _count(self._part("usage", "completion_tokens"))

    @property
    def cut_off(self) -> bool:
        return bool(self._part("choices", 0, "finish_reason") == "length")

    @property
    def error(self) -> str:
        """What the server says went wrong, on one line."""
        said = (self._part(*path) for path in [("error", "message"), ("error",), ("message",)])
        return " ".join((next(filter(None, map(_text, said)), None) or self._text).split())[:300]

    @property
    def error_codes(self) -> str:
        return " ".join(_text(self._part("error", name)) for name in ("code", "type", "param"))

    def verdict(self, task: Task) -> JudgeLabel:
        message = self._part("choices", 0, "message")
        if not isinstance(message, dict):
            return JudgeLabel(None, _("The server sent no completion: %(said)s", said=self.error))
        if self.cut_off:
            return JudgeLabel(None, _("The reply was cut off at the token limit."))
        if message.get("refusal") or self._part("choices", 0, "finish_reason") == "content_filter":
            return JudgeLabel(None, _("The model refused, or a content filter stopped it."))
        return read(_text(message.get("content")), task)


def read(content: str, task: Task) -> JudgeLabel:
    if _parsed(content) is None:
        # Thinking may hold JSON too. Some servers leave out its opening tag.
        content = content.rpartition("</think>")[2].partition("<think>")[0]
    if not content.strip():
        return JudgeLabel(None, _("The reply was empty."))
    found = [(label, dict(pairs)) for pairs in _objects(content) for name, label in pairs if name == "label"]
    if not found:
        return JudgeLabel(None, _("The reply held no JSON object with a label."))
    values = {task.read(str(label)) if label is not None else None for label, _fields in found}
    if len(values) > 1:
        return JudgeLabel(None, _("The reply held conflicting verdicts."))
    value, fields = values.pop(), found[-1][1]
    if value in (None, UNSURE):
        return JudgeLabel(None, _("The reply's label is not on the scale."))
    confidence, claims = fields.get("confidence"), fields.get("unsupported_claims")
    return JudgeLabel(
        value,
        _text(fields.get("reason")),
        confidence if type(confidence) in (int, float) and 0 <= (confidence or 0) <= 1 else None,
        tuple(filter(None, map(_text, claims))) if isinstance(claims, list) else (),
    )


def _objects(content: str) -> Iterator[_Pairs]:
    """The outermost JSON objects, among prose or code fences. Pairs keep a key that is given twice."""
    decoder, end = json.JSONDecoder(object_pairs_hook=list, strict=False), 0
    while start := _OBJECT_START.search(content, end):
        try:
            pairs, end = decoder.raw_decode(content, start.start())
        except (ValueError, RecursionError):
            # What is left may be a second, broken verdict, so the first cannot be relied on.
            yield from [[("label", None)]] if end and '"label"' in content[end:] else []
            return
        yield pairs


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _count(value: object) -> int:
    """A counter that has wrapped round is no count, and would not fit in the project's file."""
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0


def _text(value: object) -> str:
    """JSON can spell half of a character, which no file can hold."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""
