"""What a file says, checked for shape but not yet against a project. All ids are the user's.

`where` names the file and line, for messages. `importing` turns records into those of `model`.
"""

from typing import Any, Literal

from msgspec import Struct, field

from annotator.formats.remarks import Remarks
from annotator.model.records import Cause, ListState, Queue, Record, Turn
from annotator.model.tasks import Level

# Judges score these for a whole answer. People never label them: gold's own share is worked out.
SHARE_TASKS = ("context_precision", "context_recall")
OWN_CLAIMS = "claims_from_run"  # set in a trace whose claims were not cut here
Kind = Literal["cases", "corpus", "run", "labels"]
Role = Literal["human", "judge", "fallback", "suggested"]


class CaseRef(Record, frozen=True, omit_defaults=True):
    """A case by its id or, where the file has none, by its question, asker and history."""

    id: str | None
    question: str | None = None
    asker: str | None = None
    history: tuple[Turn, ...] | None = None  # None: the file does not say
    repeat: int = 0  # how many other answers the file has given to this same question before


class SourceRecord(Record, frozen=True, omit_defaults=True):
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


class QuoteRecord(Record, frozen=True):
    text: str
    source: SourceRecord | None = None
    start: int | None = None


class PointRecord(Record, frozen=True):
    text: str
    id: str | None = None
    required: bool = True
    terms: tuple[str, ...] = ()
    evidence: tuple[QuoteRecord, ...] = ()


class CaseRecord(Struct, omit_defaults=True):
    """Its gold grades (relevant ids, marks, should_refuse) are `LabelRecord`s beside it."""

    where: str
    id: str | None
    question: str
    slices: list[str] = []
    source: str | None = None
    asker: str | None = None
    key_points: list[PointRecord] = []
    expected_answer: str = ""
    must_terms: list[str] = []
    suggested: bool = False  # the key points and expected answer are a draft for a person to confirm
    metadata: dict[str, Any] = {}
    tool_id: bool = False  # a tool made the id up, so a known case with this question is the same case
    history: tuple[Turn, ...] | None = None
    repeat: int = 0
    # The fields that a file of cases has columns for. An empty cell there clears the field.
    columns: frozenset[str] = frozenset()

    @property
    def ref(self) -> CaseRef:
        return CaseRef(self.id, self.question or None, self.asker, self.history, self.repeat)


class ClaimRecord(Record, frozen=True):
    text: str
    # A bare string is a chunk's id or a doc's. None leaves it to the markers in the text.
    citations: list[str | SourceRecord] | None = None
    start: int | None = None
    end: int | None = None


class AnswerRecord(Struct, omit_defaults=True):
    """A case that comes with its question is a `CaseRecord` beside it."""

    where: str
    case: CaseRef
    text: str | None = None
    retrieved: list[SourceRecord] = []
    reranked: list[SourceRecord] | None = None
    context: list[str | SourceRecord] | None = None
    citations: list[str | SourceRecord] = []
    claims: list[ClaimRecord] | None = None  # None: split the text into sentences
    trace: dict[str, Any] = {}  # other known fields, and the rest under "metadata"
    run: str | None = None


class Provenance(Record, frozen=True):
    """What a row of `export labels` says beyond its value."""

    origin: str  # a label's, or "ruling"
    at: str
    submitted: bool
    guideline: int
    corpus: str | None  # the version of a graded chunk
    queue: Queue | None
    cause: Cause | None
    tuned: bool  # the judge was tuned on this case


class ListRecord(Record, frozen=True):
    """One version of somebody's key points."""

    case: CaseRecord
    rater: str
    state: ListState
    reason: str


class TaskRecord(Record, frozen=True):
    level: Level
    scale: tuple[str, ...]
    pass_from: str
    question: str


class LabelRecord(Struct, omit_defaults=True):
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
    provenance: Provenance | None = None


class Records(Struct):
    """All that one file holds. A library's results may bring cases, answers and labels at once."""

    chunks: list[SourceRecord] = []
    cases: list[CaseRecord] = []
    answers: list[AnswerRecord] = []
    labels: list[LabelRecord] = []
    tasks: dict[str, TaskRecord] = {}  # a project's own, as exports bring them
    point_lists: list[ListRecord] = []
    edited_claims: list[AnswerRecord] = []
    name: str = ""  # the file's, as the user knows it
    digest: str = ""  # the same for the same content read in the same way, whatever the file is called
    gold_corpus: str | None = None  # the corpus version that exported gold was labelled on
    escaped_ids: bool = False  # TREC's files cannot hold a space, so an id may spell one %20
    notes: list[str] = []  # for the user: what was recognised, or left out
    remarks: Remarks = field(default_factory=Remarks)
