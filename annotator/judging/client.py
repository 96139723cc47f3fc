"""Asking an OpenAI-compatible server for labels.

Servers differ in what they accept, so a rejected request is reworded, and what works is kept for the next.
Requests are asyncio tasks, since only a task can be given up while it waits for a reply.
The SDK's own retries are off: they retry a spent quota and give up on long waits.
"""

import asyncio
import json
import re
import time
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, Protocol

import httpx2
import openai

from annotator.errors import Refused
from annotator.judging import prompts
from annotator.judging.replies import Judgement, Reply
from annotator.judging.server import Server
from annotator.language import _
from annotator.model.material import Material
from annotator.model.tasks import Task
from annotator.store.jobs import Exchange
from annotator.store.judges import Rubric

TOKEN_LIMIT = 2048  # a reply that is cut off is asked for once more, with four times as many
DEADLINE_SECONDS = 600  # for a whole reply, however many keep-alive bytes come meanwhile
FIRST_WAIT_SECONDS = 0.5
MOST_ERRORS_IN_A_ROW = 20
_BUSY: dict[int | None, int] = {429: 30, 503: 6, 529: 6}
_TRIES = {**_BUSY, 408: 3, 500: 3, 502: 3, 504: 3, None: 3}  # by status; None is a lost connection
_SPENT = re.compile(r"insufficient.(quota|balance)|arrearage|budget.exceeded", re.IGNORECASE)
# Gemini and DashScope word their ordinary throttle as a spent quota. A wait or a link tells them apart.
_THROTTLED = re.compile(
    r"(?:retry|try again) (?:in|after) (\d{1,5}(?:\.\d+)?) ?s|#token-limit", re.IGNORECASE
)
_FLAGGED = re.compile(r"flagged|moderation|guardrail|content.(filter|policy)", re.IGNORECASE)
_ABOUT_FORMAT = re.compile(r"response.format|json.(schema|object|mode)|structured output|grammar")


class Listener(Protocol):
    """Is told of each step of `Client.ask`. A `number` is a place in the list of materials."""

    def exchanged(self, number: int, exchange: Exchange) -> None:
        """A request has ended, well or badly. One material may take several."""

    def judged(self, number: int, judgement: Judgement, model: str | None) -> None:
        """The material's last exchange gave this, from the model that the server named."""

    def waiting(self, message: str) -> None:
        """The server is busy. The message is empty once the wait is over."""

    def is_cancelled(self) -> bool:
        """If so, the requests that are on their way are given up."""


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
    """Asks by one rubric. It raises `Refused` where no later request could succeed either."""

    def __init__(self, server: Server, rubric: Rubric, task: Task, listener: Listener) -> None:
        self._server, self._rubric, self._task, self._listener = server, rubric, task, listener
        self._dialect, self._not_before, self._errors = Dialect(), 0.0, 0

    def ask(self, materials: Sequence[Material], concurrency: int) -> None:
        try:
            asyncio.run(self._ask_all(materials, concurrency))
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    async def _ask_all(self, materials: Sequence[Material], concurrency: int) -> None:
        numbered = list(enumerate(materials))
        async with self._connect() as self._sdk:
            # The first goes alone, to learn what the server accepts and to meet a bad key only once.
            for waiting in iter(numbered[:1]), iter(numbered[1:]):
                async with asyncio.TaskGroup() as group:
                    workers = {group.create_task(self._work_through(waiting)) for _n in range(concurrency)}
                    while workers and not self._listener.is_cancelled():
                        workers = (await asyncio.wait(workers, timeout=0.1))[1]
                    for worker in workers:
                        worker.cancel()

    def _connect(self) -> openai.AsyncOpenAI:
        server = self._server
        try:
            # A redirect, or a proxy that the library chose, would take the text where the user was not told.
            http = openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=False,
                proxy=server.proxy,
                verify=httpx2.create_ssl_context(trust_env=server.address.startswith("https:")),
            )
        except OSError as error:
            message = _(
                "The certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be read: %(why)s", why=error
            )
            raise Refused(message) from error
        timeout = openai.Timeout(None, connect=10)
        return openai.AsyncOpenAI(
            base_url=server.address,
            api_key=server.key or "none",
            max_retries=0,
            timeout=timeout,
            http_client=http,
        )

    async def _work_through(self, waiting: Iterator[tuple[int, Material]]) -> None:
        for number, material in waiting:
            if self._listener.is_cancelled():
                return
            self._listener.judged(number, *await self._judge(number, material))

    async def _judge(self, number: int, material: Material) -> tuple[Judgement, str | None]:
        dialect, room = self._dialect, 1
        while True:
            exchange = await self._send_patiently(number, self._request(dialect, room), material)
            reply = Reply(exchange.reply)
            if exchange.status == 200:
                self._dialect, self._errors = dialect, 0
                if not reply.cut_off or room > 1:
                    return reply.judgement(self._task, prompts.whole(self._rubric, material)), reply.model
                room = 4
                continue
            reworded = dialect.after(f"{reply.error} {reply.error_codes}".lower())
            if exchange.status not in (400, 422) or reworded == dialect:
                return self._failure(exchange.status, reply), None
            dialect = reworded

    def _request(self, dialect: Dialect, room: int) -> str:
        """All of a request but its material."""
        rubric = self._rubric
        body = {"model": rubric.model, "messages": prompts.messages(rubric, [])[:1], **rubric.extra_body}
        body[dialect.limit_name] = body.pop("max_tokens", TOKEN_LIMIT) * room
        if dialect.temperature:
            body["temperature"] = rubric.temperature
        if dialect.formats:
            form: dict[str, Any] = {"type": dialect.formats[0]}
            if "json_schema" in dialect.formats:
                form["json_schema"] = {
                    "name": "verdict",
                    "strict": True,
                    "schema": prompts.schema(self._task),
                }
            body["response_format"] = form
        return json.dumps(body, ensure_ascii=False)

    async def _send_patiently(self, number: int, request: str, material: Material) -> Exchange:
        for tries in count(1):
            await asyncio.sleep(max(0.0, self._not_before - time.monotonic()))
            exchange, asked_wait = await self._send(Exchange(None, request, material, ""))
            self._listener.exchanged(number, exchange)
            _stop_if_hopeless(exchange, asked_wait)
            if asked_wait is None or tries >= _TRIES.get(exchange.status, 1):
                break
            seconds = asked_wait or min(FIRST_WAIT_SECONDS * 2 ** (tries - 1), 60)
            if exchange.status in _BUSY:  # the server is full, so every request holds back
                self._not_before = max(self._not_before, time.monotonic() + seconds)
                message = _("The server is busy. Trying again in %(seconds)d s.", seconds=max(seconds, 1))
                self._listener.waiting(message)
            await asyncio.sleep(seconds)
            self._listener.waiting("")
        return exchange

    async def _send(self, unsent: Exchange) -> tuple[Exchange, float | None]:
        """The exchange, and the wait that the server asks for: 0 if it names none, None for no retry."""
        body = prompts.as_sent(unsent)
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                raw = await self._sdk.chat.completions.with_raw_response.create(
                    model=body["model"], messages=body["messages"], extra_body=body
                )
            response = raw.http_response
        except TimeoutError:  # it is not sent again, since the server may still charge for it
            return unsent._replace(
                reply=_("It timed out after %(seconds)d s.", seconds=DEADLINE_SECONDS)
            ), None
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            why = self._server.without_key(str(error.__cause__ or "") or str(error))
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                message = _("Nothing answers at %(server)s: %(why)s", server=self._server.route, why=why)
                raise Refused(message) from error
            return unsent._replace(reply=why), 0
        text = self._server.without_key(response.text)
        reply = Reply(text)
        status = (response.status_code == 200 and reply.error_status) or response.status_code
        header = response.headers.get("retry-after", "")
        wait = re.fullmatch(r"(\d{1,5}(?:\.\d+)?)", header) or _THROTTLED.search(text)
        exchange = Exchange(status, unsent.request, unsent.material, text, reply.model, *reply.tokens)
        return exchange, float(wait[1] or 0) if wait else 0

    def _failure(self, status: int | None, reply: Reply) -> Judgement:
        self._errors += 1
        if status is None:
            problem = _("No reply came from %(server)s: %(why)s", server=self._server.route, why=reply.error)
        else:
            problem = _("The server answered %(status)d: %(said)s", status=status, said=reply.error)
        if status == 429 or self._errors >= MOST_ERRORS_IN_A_ROW:
            raise Refused(_("The server keeps failing, so the job was stopped. %(last)s", last=problem))
        return Judgement(None, problem)


def _stop_if_hopeless(exchange: Exchange, asked_wait: float | None) -> None:
    reply, status = Reply(exchange.reply), exchange.status or 0
    throttled = status == 429 and (asked_wait or _THROTTLED.search(exchange.reply))
    if status == 402 or (not throttled and _SPENT.search(reply.error_codes + reply.error * (status != 200))):
        problem = _("The account's quota or balance is spent. Top it up and run again.")
    elif status == 401 or (status == 403 and not _FLAGGED.search(exchange.reply)):
        problem = _("The server did not accept the key. Check OPENAI_API_KEY.")
    elif status in (404, 405) or 300 <= status < 400:
        problem = _("The server has no such model or address. Check the model and OPENAI_BASE_URL.")
    else:
        return
    raise Refused(f"{problem} ({status}: {reply.error})")
