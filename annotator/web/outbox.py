"""The server's end of static/outbox.js."""

import json
from collections.abc import Callable, Mapping
from typing import TypeVar

import msgspec
from flask import abort, request

from annotator.language import _
from annotator.web.access import person

Body = TypeVar("Body")


class _Signed(msgspec.Struct):
    person: int


class _Changes(msgspec.Struct):
    changes: list[msgspec.Raw]


class _Envelope(msgspec.Struct):
    id: str
    about: str = ""  # words by which the person will know what was refused


def sent(shape: type[Body]) -> Body:
    """The request's JSON. A page that someone else left open must not save under this sign-in."""
    # A browser's string may hold half a surrogate pair, which cannot be stored.
    body = json.dumps(request.get_json(), ensure_ascii=False).encode(errors="replace")
    try:
        if msgspec.json.decode(body, type=_Signed).person != person().key:
            abort(403, _("Someone else has signed in on this browser."))
        return msgspec.json.decode(body, type=shape, strict=False)
    except msgspec.DecodeError:
        abort(400)


def receive(shape: type[Body], save: Callable[[dict[str, Body]], Mapping[str, str]]) -> dict[str, list[str]]:
    """The reply to a batch. `save` gets the changes by their ids, and gives its refusals by the same."""
    changes, about, refusals = {}, {}, {}
    for raw in sent(_Changes).changes:
        try:
            envelope = msgspec.json.decode(raw, type=_Envelope)
        except msgspec.DecodeError:
            abort(400)
        about[envelope.id] = envelope.about
        try:
            changes[envelope.id] = msgspec.json.decode(raw, type=shape)
        except msgspec.DecodeError:  # it must not hold up the changes behind it for ever
            refusals[envelope.id] = _("A change was not saved: the server could not read it.")
    refusals.update(save(changes))
    return {"refusals": [f"{about[id]}\n{reason}".strip() for id, reason in refusals.items()]}
