"""What a file says, checked for shape but not yet against a project. All ids are the user's.

`where` names the file and line, for messages. `importing` turns records into the nouns of `model`.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from annotator.model import Cause, Queue
from annotator.tasks import Level

# Judges score these for a whole answer. People never label them: gold's own share is worked out.
SHARE_TASKS = ("context_precision", "context_recall")
Kind = Literal["cases", "corpus", "run", "labels"]
Role = Literal["human", "judge", "fallback", "suggested"]


class CaseRef(NamedTuple):
    """A case by its id or, where the file has none, by its question."""

    id: str | None
    question: str | None = None


class SourceRecord(NamedTuple):
    """A chunk, known by its id, its text or both. With neither it is the whole doc `doc_id`."""

    id: str | None = None
    text: str | None = None
    doc_id: str | None = None
    score: float | None = None
    title: str | None = None
    location: str | None = None
    url: str | None = None
    start: int | None = None
    hash: str | None = None  # tells apart chunks of one id where the text is left out
    metadata: dict[str, Any] | None = None
    where: str = ""


class QuoteRecord(NamedTuple):
    text: str
    source: SourceRecord | None = None
    start: int | None = None


class PointRecord(NamedTuple):
    text: str
    id: str | None = None
    required: bool = True
    terms: tuple[str, ...] = ()
    evidence: tuple[QuoteRecord, ...] = ()


@dataclass(slots=True)
class CaseRecord:
    """Its gold grades (relevant ids, marks, should_refuse) are `LabelRecord`s beside it."""

    where: str
    id: str | None
    question: str
    slices: list[str] = field(default_factory=list)
    source: str | None = None
    asker: str | None = None
    key_points: list[PointRecord] = field(default_factory=list)
    expected_answer: str = ""
    must_terms: list[str] = field(default_factory=list)
    suggested: bool = False  # the key points and expected answer are a draft for a person to confirm
    metadata: dict[str, Any] = field(default_factory=dict)
    tool_id: bool = False  # a tool made the id up, so a known case with this question is the same case


class ClaimRecord(NamedTuple):
    text: str
    # A bare string is a chunk's id or a doc's. None leaves it to the markers in the text.
    citations: list[str | SourceRecord] | None = None
    start: int | None = None
    end: int | None = None


@dataclass(slots=True)
class AnswerRecord:
    """A case that comes with its question is a `CaseRecord` beside it."""

    where: str
    case: CaseRef
    text: str | None = None
    retrieved: list[SourceRecord] = field(default_factory=list)
    reranked: list[SourceRecord] | None = None
    context: list[str | SourceRecord] | None = None
    citations: list[str | SourceRecord] = field(default_factory=list)
    claims: list[ClaimRecord] | None = None  # None: split the text into sentences
    trace: dict[str, Any] = field(default_factory=dict)  # other known fields, and the rest under "metadata"
    run: str | None = None


class History(NamedTuple):
    """What a row of `export labels` says beyond its value."""

    origin: str  # a label's, or "ruling"
    at: str
    submitted: bool
    guideline: int
    corpus: str | None  # the version of a graded chunk
    queue: Queue | None
    cause: Cause | None
    tuned: bool  # the judge was tuned on this case


class ListRecord(NamedTuple):
    """One version of somebody's key points."""

    case: CaseRecord
    rater: str
    state: Literal["draft", "submitted", "fallback", "suggested", "merged", "unmerged"]
    reason: str


class TaskRecord(NamedTuple):
    level: Level
    scale: tuple[str, ...]
    pass_from: str
    question: str


@dataclass(slots=True)
class LabelRecord:
    where: str
    case: CaseRef
    task: str | None = None
    label: str | None = None  # as written; `Task.read` puts it on the scale
    score: float | None = None
    role: Role | None = None  # None: as the user says
    rater: str | None = None
    run: str | None = None
    source: SourceRecord | None = None
    claim: int | None = None  # its position as imported, from 1
    claim_text: str | None = None  # a judge's own claim, which another split of the answer may lack
    answer_text: str | None = None  # the answer that a tool judged
    key_point: str | None = None
    reason: str = ""
    confidence: float | None = None
    odd_confidence: bool = False  # it gave one that is no number
    blind: bool = True
    threshold: float | None = None  # these two only where the file settles them
    lower_is_better: bool | None = None
    detail: dict[str, Any] | None = None
    history: History | None = None


@dataclass(slots=True)
class Records:
    """All that one file holds. A library's results may bring cases, answers and labels at once."""

    chunks: list[SourceRecord] = field(default_factory=list)
    cases: list[CaseRecord] = field(default_factory=list)
    answers: list[AnswerRecord] = field(default_factory=list)
    labels: list[LabelRecord] = field(default_factory=list)
    tasks: dict[str, TaskRecord] = field(default_factory=dict)  # a project's own, as exports bring them
    point_lists: list[ListRecord] = field(default_factory=list)
    edited_claims: list[AnswerRecord] = field(default_factory=list)
    digest: str = ""  # the same for the same content read in the same way, whatever the file is called
    gold_corpus: str | None = None  # the corpus version that exported gold was labelled on
    escaped_ids: bool = False  # TREC's files cannot hold a space, so an id may spell one %20
    notes: list[str] = field(default_factory=list)  # for the user: what was recognised, or left out
