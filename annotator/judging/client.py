"""Asking an OpenAI-compatible server for one verdict.

Servers differ in what they accept, so a rejected request is reworded and what works is kept for the run.
The SDK's own retries are off: they cannot be cancelled, retry a spent quota and give up on long waits.
"""

import json
import re
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import httpx2
import openai

from annotator.errors import Refused
from annotator.judging import prompts
from annotator.judging.replies import JudgeLabel, Reply
from annotator.judging.server import Server
from annotator.language import _
from annotator.model.material import Material
from annotator.model.tasks import Task
from annotator.store.jobs import Exchange
from annotator.store.judges import Rubric

TOKEN_LIMIT = 2048  # a reply that is cut off is asked for once more, with four times as many
TIMEOUT_SECONDS = 600
FIRST_WAIT_SECONDS = 0.5
MOST_ERRORS_IN_A_ROW = 20
_TRIES = {429: 30, 503: 6, 408: 3, 500: 3, 502: 3, 504: 3, None: 3}  # by status; None is a lost connection
_SPENT = re.compile(r"insufficient.(quota|balance)|exceeded your current quota|arrearage", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"response.format|json.(schema|object|mode)|structured output|grammar")


class Halted(Exception):
    """The run ended while this request waited its turn."""


class Dialect(NamedTuple):
    formats: tuple[str, ...] = ("json_schema", "json_object")  # those left to try; then plain text
    temperature: bool = True
    limit_name: str = "max_tokens"

    def after(self, complaint: str) -> "Dialect":
        """The wording to try after this rejection; the same one if it is about something else."""
        if self.formats and _ABOUT_FORMAT.search(complaint):
            return self._replace(formats=self.formats[1:])
        if self.temperature and "temperature" in complaint:
            return self._replace(temperature=False)
        return self._replace(limit_name="max_completion_tokens") if "max_tokens" in complaint else self


class Client:
    """Shared by a run's threads. It raises `Refused` where no later request could succeed either."""

    def __init__(
        self, server: Server, rubric: Rubric, task: Task, halt: threading.Event, say: Callable[[str], None]
    ) -> None:
        self._server, self._rubric, self._task, self._halt, self._say = server, rubric, task, halt, say
        self._dialect, self._not_before, self._errors = Dialect(), 0.0, 0
        self._sdk = openai.OpenAI(
            base_url=server.address,
            api_key=server.key or "none",
            max_retries=0,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10),
            # A redirect would take the text somewhere that the user was not shown.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def close(self) -> None:
        self._sdk.close()

    def ask(self, material: Material, keep: Callable[[Exchange], int]) -> tuple[int, JudgeLabel]:
        """The verdict, after the key that `keep` gave to the exchange that it comes from."""
        dialect, room = self._dialect, 1
        while True:
            key, exchange = self._send_patiently(self._body(material, dialect, room), keep)
            reply = Reply(exchange.reply)
            if exchange.status == 200:
                self._dialect, self._errors = dialect, 0
                if not reply.cut_off or room > 1:
                    return key, reply.verdict(self._task)
                room = 4
                continue
            reworded = dialect.after(f"{reply.error} {reply.error_codes}".lower())
            if exchange.status not in (400, 422) or reworded == dialect:
                return key, self._failure(exchange.status, reply)
            dialect = reworded

    def _body(self, material: Material, dialect: Dialect, room: int) -> dict[str, Any]:
        rubric = self._rubric
        body = {"model": rubric.model, "messages": prompts.messages(rubric, material), **rubric.extra_body}
        body[dialect.limit_name] = body.pop("max_tokens", TOKEN_LIMIT) * room
        if dialect.temperature:
            body["temperature"] = rubric.temperature
        if dialect.formats:
            form: dict[str, Any] = {"type": dialect.formats[0]}
            if "json_schema" in dialect.formats:
                schema = prompts.schema(self._task)
                form["json_schema"] = {"name": "verdict", "strict": True, "schema": schema}
            body["response_format"] = form
        return body

    def _send_patiently(self, body: dict[str, Any], keep: Callable[[Exchange], int]) -> tuple[int, Exchange]:
        for tries in count(1):
            if self._halt.wait(max(0.0, self._not_before - time.monotonic())):
                break
            exchange, asked_wait = self._send(body)
            key = keep(exchange)
            self._stop_if_hopeless(exchange)
            if asked_wait is None or tries >= _TRIES.get(exchange.status, 1):
                return key, exchange
            seconds = asked_wait or min(FIRST_WAIT_SECONDS * 2 ** (tries - 1), 60)
            if exchange.status in (429, 503):  # the server is full, so every thread holds back
                self._not_before = max(self._not_before, time.monotonic() + seconds)
                self._say(_("The server is busy. Trying again in %(seconds)d s.", seconds=max(seconds, 1)))
            self._halt.wait(seconds)
            self._say("")
        raise Halted

    def _send(self, body: dict[str, Any]) -> tuple[Exchange, float | None]:
        """The exchange, and the wait that the server asks for: 0 if it names none, None for no retry."""
        request = json.dumps(body, ensure_ascii=False)
        try:
            response = self._sdk.chat.completions.with_raw_response.create(
                model=body["model"], messages=body["messages"], extra_body=body
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                said = {"server": self._server.address, "why": error.__cause__}
                raise Refused(_("Nothing answers at %(server)s: %(why)s", **said)) from error
            # A server that took too long may still charge for the request.
            retry = None if isinstance(error, openai.APITimeoutError) else 0
            return Exchange(None, request, self._server.without_key(str(error.__cause__ or error))), retry
        text = self._server.without_key(response.text)
        reply, wait = Reply(text), re.fullmatch(r"\d{1,5}(\.\d+)?", response.headers.get("retry-after", ""))
        exchange = Exchange(response.status_code, request, text, reply.model, *reply.tokens)
        return exchange, float(wait[0]) if wait else 0

    def _stop_if_hopeless(self, exchange: Exchange) -> None:
        reply, status = Reply(exchange.reply), exchange.status or 0
        if status == 402 or _SPENT.search(reply.error_codes + ("" if status == 200 else reply.error)):
            problem = _("The account's quota or balance is spent. Top it up and run again.")
        elif status in (401, 403):
            problem = _("The server did not accept the key. Check OPENAI_API_KEY.")
        elif status in (404, 405) or 300 <= status < 400:
            problem = _("The server has no such model or address. Check the model and OPENAI_BASE_URL.")
        else:
            return
        raise Refused(f"{problem} ({status}: {reply.error})")

    def _failure(self, status: int | None, reply: Reply) -> JudgeLabel:
        self._errors += 1
        if status is None:
            address = self._server.address
            problem = _("No reply came from %(server)s: %(why)s", server=address, why=reply.error)
        else:
            problem = _("The server answered %(status)d: %(said)s", status=status, said=reply.error)
        if status == 429 or self._errors >= MOST_ERRORS_IN_A_ROW:
            raise Refused(_("The server keeps failing, so the run was stopped. %(last)s", last=problem))
        return JudgeLabel(None, problem)
