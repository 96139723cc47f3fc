"""Reading a server's reply. Whatever is not one clear label on the scale gives no label."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from annotator.language import _
from annotator.model.tasks import UNSURE, Task
from annotator.text.words import HAN

_OBJECT_START = re.compile(r'\{\s*"')
_HAN = re.compile(f"[{HAN}]")
_SMALLEST_CONTEXT = 512  # tokens
_Pairs = list[tuple[str, Any]]


class Judgement(NamedTuple):
    """A judge's label on one request, with its reason."""

    value: str | None  # None is no label, and the reason says why
    reason: str
    confidence: float | None = None
    unsupported: tuple[str, ...] = ()


class Reply:
    """A body as it came. Servers and proxies send every shape, so each part may be missing."""

    def __init__(self, text: str) -> None:
        self._text = text
        body = _parsed(text)
        self._body = body[0] if isinstance(body, list) and body else body  # Gemini lists its error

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
        said = map(_text, [self._error("message"), self._error(), self._part("message")])
        return " ".join((next(filter(None, said), None) or self._text).split())[:300]

    def _error(self, *path: str) -> Any:
        return self._part("error", *path) or self._part("choices", 0, "error", *path)

    @property
    def error_status(self) -> int | None:
        """OpenRouter answers 200 at once, and puts the status of a later failure into the body."""
        code = str(self._error("code"))
        return int(code) if re.fullmatch("[45][0-9][0-9]", code) else None

    @property
    def error_codes(self) -> str:
        return " ".join(_text(self._error(name)) for name in ("code", "type", "param"))

    def shortened(self, prompt: str) -> bool:
        """Whether the server read only a part of the prompt. Its count of tokens is the only sign of that."""
        counted = self.tokens[0]
        # Every word is a token at least, and the best vocabularies need half a token for a Chinese character.
        fewest = len(_HAN.sub(" ", prompt).split()) + 0.4 * len(_HAN.findall(prompt))
        # Ollama cuts a prompt to its context or to half of it, give or take the few tokens that it keeps.
        ollamas_cut = any(-1 <= counted - 2**power <= 3 for power in range(11, 19))
        is_ollama = self._part("system_fingerprint") == "fp_ollama"
        return _SMALLEST_CONTEXT <= counted < fewest or (is_ollama and ollamas_cut)

    def judgement(self, task: Task, prompt: str) -> Judgement:
        message = self._part("choices", 0, "message")
        if self.shortened(prompt):
            cause = _("The server read only a part of the prompt. Give the model a longer context there.")
            return Judgement(None, cause)
        if not isinstance(message, dict) or self._error():
            return Judgement(None, _("The server sent no completion: %(said)s", said=self.error))
        if self.cut_off:
            return Judgement(None, _("The reply was cut off at the token limit."))
        if message.get("refusal") or self._part("choices", 0, "finish_reason") == "content_filter":
            return Judgement(None, _("The model refused, or a content filter stopped it."))
        content = message.get("content")
        if isinstance(content, list):  # Mistral sends parts, with its thinking as one of them
            parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
            content = "".join(_text(part.get("text")) for part in parts)
        return read(_text(content), task)


def read(content: str, task: Task) -> Judgement:
    if _parsed(content) is None:
        # Thinking may hold JSON too. Some servers leave out its opening tag.
        content = content.rpartition("</think>")[2].partition("<think>")[0]
    if not content.strip():
        return Judgement(None, _("The reply was empty."))
    found = [(label, dict(pairs)) for pairs in _objects(content) for name, label in pairs if name == "label"]
    if not found:
        return Judgement(None, _("The reply held no JSON object with a label."))
    values = {task.read(str(label)) if label is not None else None for label, _fields in found}
    if len(values) > 1:
        return Judgement(None, _("The reply held conflicting labels."))
    value, fields = values.pop(), found[-1][1]
    if value in (None, UNSURE):
        return Judgement(None, _("The reply's label is not on the scale."))
    confidence, claims = fields.get("confidence"), fields.get("unsupported_claims")
    return Judgement(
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
            # What is left may be a second, broken label, so the first cannot be relied on.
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
