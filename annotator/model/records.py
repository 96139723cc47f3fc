"""The records that the product works on. A label is one rater's value for one item under one task.

A `key` is our own row number. An `id` is the user's, kept exactly as written.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.json import decode

from annotator.text.markers import Marker

# What can be retrieved, graded or cited: a chunk by its key, or a whole doc by its id.
Source = int | str
# Where in its case an item is: the answer, claim, source and key point.
Place = tuple[int | None, int | None, Source | None, str | None]

Origin = Literal[
    "page",  # chosen in the browser; it counts once the step is submitted
    "filled",  # filled in on submission from the person's other choices, which they saw and let stand
    "imported",  # a person's label from a file; it counts as submitted
    "fallback",  # a gold field of a case file; gold until a person labels the item
    "suggested",  # the same from a synthetic case or a library's results; never gold
    "carried",  # gold that followed its text into a new corpus version; stays out of calibration
    "reused",  # gold of another answer with the same text; worked out when needed, and never stored
    "judge",
]
ListState = Literal["draft", "submitted", "fallback", "suggested", "merged", "unmerged"]
Queue = Literal["people", "judge", "low_confidence", "spot_check"]
Cause = Literal["slip", "judge_error", "unclear_guideline", "outdated_evidence"]


def text_hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


class Record(Struct, frozen=True, order=True, gc=False):
    """A value that never changes. Reports make millions of these, and structs are the fastest to make."""


class Turn(Record, frozen=True):
    """One message of the conversation before a question."""

    role: Literal["user", "assistant"]
    content: str


class Case(Record, frozen=True):
    key: int
    id: str
    question: str
    slices: list[str]
    source: str | None
    asker: str | None
    metadata: dict[str, Any]
    history: list[Turn] = []
    retired: bool = False
    log: int | None = None  # set on a log's trace, which is stored like a case but is not one of the gold set


class Chunk(Record, frozen=True):
    """A passage in one corpus version. The same id with other text is another chunk."""

    key: int
    corpus: int
    id: str
    text: str | None
    hash: str | None
    doc_id: str | None
    title: str | None
    location: str | None
    url: str | None
    start: int | None

    @property
    def name(self) -> str:
        return self.title or self.doc_id or self.id


class Run(Record, frozen=True):
    key: int
    name: str
    corpus: int
    is_log: bool = False
    retired: bool = False
    at: str = ""  # when it was imported; empty for a run from release 0.1.0


class Claim(Record, frozen=True):
    key: int
    text: str
    start: int | None  # in code points of the answer; None where the claim is no quote of it
    end: int | None
    citations: list[Source]
    position: int | None = None  # as imported, from 1; None for a claim that a person made
    invented: tuple[str, ...] = ()  # its citation markers that name no source


class Hit(Record, frozen=True, omit_defaults=True):
    source: Source
    score: float | None = None


class Answer(Record, frozen=True):
    key: int
    run: Run
    text: str | None  # None for a run that only retrieves
    retrieved: list[Hit]
    reranked: list[Hit] | None
    context: list[Source]  # what the generator saw
    citations: list[Source]  # the run's own list, if it gave one
    claims: list[Claim]  # today's, in reading order
    trace: dict[str, Any]  # all else: rewritten_query, prompt, model, latency_ms, metadata, ...
    replaced_claims: list[Claim] = []
    markers: list[Marker] | None = None  # as the import tied them; None if release 0.1.0 imported it

    @property
    def cited_as_whole(self) -> list[Source]:
        """Sources in the run's list that no claim cites."""
        by_claims = {source for claim in self.claims for source in claim.citations}
        return [source for source in dict.fromkeys(self.citations) if source not in by_claims]

    @property
    def cited(self) -> list[Source]:
        by_claims = (source for claim in self.claims for source in claim.citations)
        return list(dict.fromkeys([*by_claims, *self.citations]))

    @property
    def sources(self) -> list[Source]:
        """All that it retrieved, saw or cited."""
        hits = (hit.source for hit in self.retrieved + (self.reranked or []))
        return list(dict.fromkeys([*hits, *self.context, *self.cited]))


class Quote(Record, frozen=True):
    """Evidence for a key point. Where it has offsets, `chunk.text[start:end] == text`."""

    text: str
    chunk: int | None = None
    start: int | None = None
    end: int | None = None


class KeyPoint(Record, frozen=True):
    id: str
    text: str
    required: bool = True
    terms: tuple[str, ...] = ()
    evidence: tuple[Quote, ...] = ()


class PointList(Record, frozen=True):
    """One version of somebody's key points for a case. Versions are only ever added."""

    case: int
    rater: int
    state: ListState
    points: list[KeyPoint]
    expected_answer: str = ""
    must_terms: tuple[str, ...] = ()
    reason: str = ""
    key: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.points or self.expected_answer or self.must_terms)


class Rater(Record, frozen=True):
    key: int
    name: str
    kind: Literal["person", "judge", "file"]
    lead: bool


class Threshold(NamedTuple):
    """Where a judge's scores pass."""

    value: float
    lower_is_better: bool = False

    def passes(self, score: float) -> bool:
        return score <= self.value if self.lower_is_better else score >= self.value


class Step(Record, frozen=True):
    """What a person submits at once: a case's evidence, or one answer to it."""

    case: int
    answer: int | None = None


class Item(Record, frozen=True, cache_hash=True, array_like=True):
    """One thing to be labelled. The task's level says which of the fields are set."""

    task: str
    case: int
    answer: int | None = None
    claim: int | None = None
    source: Source | None = None
    point: str | None = None

    @property
    def step(self) -> Step:
        return Step(self.case, self.answer)

    @property
    def place(self) -> Place:
        return self.answer, self.claim, self.source, self.point


class Label(Record, frozen=True, array_like=True):
    """It is stored in named columns. `array_like` only lets the store decode many of them at once."""

    item: Item
    rater: int
    value: str | None  # None: a person took it back, or a judge gave only a score or no label
    origin: Origin
    blind: bool = True
    reason: str = ""
    guideline: int = 1
    score: float | None = None
    confidence: float | None = None
    detail: str | None = None  # JSON that is particular to the origin
    at: str = ""
    key: int = 0

    @property
    def details(self) -> dict[str, Any]:
        return dict(decode(self.detail or "{}"))


class Ruling(Record, frozen=True):
    item: Item
    lead: int
    value: str | None  # None takes the last ruling back
    queue: Queue
    blind: bool  # it settled a dispute between blind labels, and the lead had seen no judge on its step
    reason: str = ""
    cause: Cause | None = None
    at: str = ""
    guideline: int = 1
    key: int = 0


EVERYONE = 0  # as a viewer: all people, those invited later too, as when a guideline quotes a ruling
LEADS = -1  # as a viewer: whoever ran a command, which may be any lead


class Exposure(Record, frozen=True):
    """Somebody has seen other raters' labels on a step."""

    viewer: int  # a person, EVERYONE or LEADS
    step: Step
    judge: bool  # a judge's label was among them
    # What the step held when a judge was seen beside people's labels. Later edits cannot hide its errors.
    claims: tuple[int, ...] = ()
    points: tuple[str, ...] = ()
    last_label: int = 0  # the key of the project's newest label at that time
    slices: tuple[str, ...] | None = None  # its case's; None unless a judge was seen beside people's labels

    def reached(self, person: Rater) -> bool:
        return self.viewer in (person.key, EVERYONE) or (self.viewer == LEADS and person.lead)


class Ask(Record, frozen=True):
    """The lead wants people's labels on a step: on all of it, on one task, or on one item."""

    step: Step
    task: str | None = None
    item: Item | None = None
    first: bool = False  # one person gets it, before their other work
    rater: int | None = None  # the person who got it
    chosen_by: int | None = None  # the judge whose label selected it, which makes it no fair sample

    def covers(self, item: Item) -> bool:
        return self.step == item.step and self.task in (None, item.task) and self.item in (None, item)


class FactChange(Record, frozen=True):
    """Gold that changed because the facts did, in a new corpus version. Earlier runs are not held to it."""

    corpus: int
    point_list: int | None = None  # the first list of key points with the new facts
    item: Item | None = None  # an item that was ruled on for the new facts


class Dossier(Struct):
    """Everything recorded about one case, oldest first. Gold and every figure are worked out from it."""

    case: Case
    corpus: int  # the current version; chunks of other versions are history
    chunks: dict[int, Chunk] = {}  # all that anything here refers to
    pool: list[Source] = []  # what people are asked to grade
    answers: list[Answer] = []  # those that were asked or labelled, and those of runs that the reader named
    point_lists: list[PointList] = []
    dropped_points: list[KeyPoint] = []  # dropped after a judge was seen on them; only for verdicts
    labels: list[Label] = []  # all but judges'
    judged: list[Label] = []  # judges'; only the package `blindness` fills this in
    rulings: list[Ruling] = []
    # Each person's latest submission of a step, as the key of the last label that it covers.
    submissions: dict[tuple[int, Step], int] = {}
    exposures: list[Exposure] = []
    asks: list[Ask] = []
    fact_changes: list[FactChange] = []
    waiting: int = 0  # pieces of evidence that wait for review since the corpus changed

    def steps(self) -> Iterator[Step]:
        yield Step(self.case.key)
        yield from (Step(self.case.key, answer.key) for answer in self.answers if answer.text is not None)

    def answer(self, key: int) -> Answer:
        return next(answer for answer in self.answers if answer.key == key)

    def doc_of(self, source: Source) -> str | None:
        return self.chunks[source].doc_id if isinstance(source, int) else source

    def text_of(self, source: Source) -> str | None:
        return self.chunks[source].text if isinstance(source, int) else None
