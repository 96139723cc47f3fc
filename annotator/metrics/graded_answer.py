"""One answer, seen through its case's labels. Every metric and diagnosis reads this."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from annotator.metrics.catalog import Name
from annotator.metrics.gaps import GapReason, ItemResult
from annotator.model.gold import Gold
from annotator.model.items import wholes
from annotator.model.key_points import working_list
from annotator.model.records import Answer, Claim, Dossier, Item, KeyPoint, Quote, Source
from annotator.model.tasks import EVIDENCE_LEVELS, FAIL, NOT_FACTUAL, PASS, Task
from annotator.text.blocks import without_reasoning
from annotator.text.terms import has_term

Granularity = Literal["chunk", "doc"]
GAINS = {"irrelevant": 0, "topical": 1, "partial": 2, "complete": 3, FAIL: 0, PASS: 2}
RELEVANT = GAINS["partial"]


class Need(NamedTuple):
    """Evidence that a right answer needs. Any one holder meets it, so overlapping chunks count once."""

    point: KeyPoint | None
    holders: list[Source]


class Logged(NamedTuple):
    """What any trace of a run holds. An empty stage is a failure only in a run that logs that stage."""

    answers: bool = True
    sources: bool = True


@dataclass
class GradedAnswer:
    dossier: Dossier
    answer: Answer
    tasks: Mapping[str, Task]
    gold: Gold  # of the corpus version that the run used
    former_quotes: Mapping[str, list[Quote]]  # by key point, where that version has been replaced
    logged: Logged = field(default_factory=Logged)
    by_judge: Mapping[Item, str | None] = field(default_factory=dict)  # None: asked, and gave no label
    judge_only: Collection[str] = ()  # the tasks in which people's labels are set aside

    def __post_init__(self) -> None:
        self.values: dict[str, dict[Item, str]] = defaultdict(dict)  # by task
        self.unsettled: dict[Item, GapReason] = {}
        self.not_factual = set() if "support" in self.judge_only else set(self.gold.not_factual)
        self.judged: set[str] = set()  # the tasks in which a judge filled something in
        for item, value in self.gold.values.items():
            if item.task not in self.judge_only and self._is_ours(item):
                self.values[item.task][item] = value
        for item in (*self.gold.disputed, *self.gold.undecided):
            if item.task not in self.judge_only and self._is_ours(item):
                self.unsettled[item] = GapReason.DISPUTED
        if self.by_judge:
            self._fill_in()

    def _fill_in(self) -> None:
        """Add the judge's labels where people have said nothing."""
        people = {*self.unsettled, *(item for values in self.values.values() for item in values)}
        if people:
            # A judge's view of a whole would bring back its view of the parts that people overruled.
            people |= {whole for whole, parts in wholes(self.dossier).items() if not people.isdisjoint(parts)}
        ours = {i: value for i, value in self.by_judge.items() if i not in people and self._is_ours(i)}
        self.not_factual |= {i.claim for i, value in ours.items() if value == NOT_FACTUAL and i.claim}
        for item, value in ours.items():
            if item.claim in self.not_factual:
                continue
            self.judged.add(item.task)
            if value:
                self.values[item.task][item] = value
            else:
                self.unsettled[item] = GapReason.INCOMPLETE

    def judged_behind(self, name: Name, level: Granularity) -> set[str]:
        """The tasks in which this metric, scored at this level, reads a judge's labels."""
        if not self.judged:
            return self.judged
        unread = {"doc_relevance" if (level if name.k else self.level) == "chunk" else "relevance"}
        if name.base == "citation_precision" and any(isinstance(s, str) for s in self.answer.cited):
            unread = set()
        return self.judged.intersection(name.metric.tasks) - unread

    def only_reuses(self, tasks: Collection[str]) -> bool:
        """Whether it has people's labels in these tasks, and all were given to another answer."""
        if not self.gold.donors:
            return False
        ours = [item for item in self.gold.labels if item.answer == self.answer.key and item.task in tasks]
        donors = [self.gold.donors.get(item, item) for item in ours]
        return bool(donors) and all(donor.answer != self.answer.key for donor in donors)

    def is_labelled_elsewhere(self, tasks: Collection[str]) -> bool:
        """Whether people have labelled another answer to the case in these tasks."""
        return any(i.task in tasks and i.answer not in (None, self.answer.key) for i in self.gold.labels)

    @cached_property
    def text(self) -> str:
        return without_reasoning(self.answer.text or "").strip()

    @property
    def is_blank(self) -> bool:
        """Whether it gave nothing, in a run that gives answers."""
        return self.logged.answers and not self.text

    def _is_ours(self, item: Item) -> bool:
        return item.answer == self.answer.key if item.answer else self._in_corpus(item.source)

    def _in_corpus(self, source: Source | None) -> bool:
        return not isinstance(source, int) or self.dossier.chunks[source].corpus == self.answer.run.corpus

    def _item(
        self, task: str, source: Source | None = None, claim: int | None = None, point: str | None = None
    ) -> Item:
        answer = None if self.tasks[task].level in EVIDENCE_LEVELS else self.answer.key
        return Item(task, self.dossier.case.key, answer, claim, source, point)

    def value(
        self, task: str, source: Source | None = None, claim: int | None = None, point: str | None = None
    ) -> tuple[str, bool] | None:
        """One item's grade, and whether it is a judge's."""
        item = self._item(task, source, claim, point)
        value = self.values[task].get(item)
        return (value, task in self.judge_only or item not in self.gold.values) if value else None

    def outcome(
        self, task: str, source: Source | None = None, claim: int | None = None, point: str | None = None
    ) -> ItemResult:
        """Whether one item passes, or why that is not known."""
        labelled = self.values[task]
        if not labelled and not self.unsettled:
            return GapReason.UNLABELLED
        item = self._item(task, source, claim, point)
        if item in labelled:
            return self.tasks[task].passes(labelled[item])
        return self.unsettled.get(item, GapReason.INCOMPLETE if labelled else GapReason.UNLABELLED)

    def passes(self, task: str) -> bool | None:
        """For a task with one item to a case or an answer. None where it is not known."""
        outcome = self.outcome(task)
        return outcome if isinstance(outcome, bool) else None

    @cached_property
    def factual_claims(self) -> list[Claim]:
        if self.passes("answered") is False and not self.values["support"]:
            return []
        return [claim for claim in self.answer.claims if claim.key not in self.not_factual]

    def failing(self, task: str) -> list[Item]:
        return [item for item, value in self.values[task].items() if value not in self.tasks[task].passing]

    def marked(self, task: str) -> set[Source | None]:
        return {item.source for item, value in self.values[task].items() if self.tasks[task].passes(value)}

    def from_docs(self, task: str, sources: Iterable[Source]) -> list[Source]:
        """Those of the sources whose doc has this mark."""
        docs = self.marked(task)
        return [s for s in dict.fromkeys(sources) if self.dossier.doc_of(s) in docs] if docs else []

    def any_marked(self, task: str, sources: Collection[Source]) -> ItemResult | None:
        """Whether any of the sources is from a doc with this mark. None where the case marks no doc."""
        unsettled = {item.source: reason for item, reason in self.unsettled.items() if item.task == task}
        if not unsettled and not self.marked(task):
            return None
        if self.from_docs(task, sources):
            return True
        if not self.logged.sources:
            return GapReason.NOT_LOGGED
        docs = list(map(self.dossier.doc_of, sources))
        if not all(docs):
            return GapReason.NO_DOC
        return next((unsettled[doc] for doc in docs if doc in unsettled), False)

    @cached_property
    def retrieved(self) -> list[Source]:
        return [hit.source for hit in self.answer.retrieved] or self.ranked or self.answer.context

    @cached_property
    def ranked(self) -> list[Source]:
        if self.answer.reranked is not None:
            return [hit.source for hit in self.answer.reranked]
        return [hit.source for hit in self.answer.retrieved] or self.answer.context

    @cached_property
    def fetched(self) -> list[Source]:
        """All that any stage held."""
        return list(dict.fromkeys([*self.ranked, *self.retrieved, *self.answer.context]))

    @cached_property
    def context(self) -> list[Source]:
        """What the generator saw, each once, at the level that the gold has."""
        return list(dict.fromkeys(self.at(self.level, self.answer.context)))

    @cached_property
    def in_trace(self) -> list[Source]:
        """All that the run touched, then the evidence that it missed."""
        missed = (s for s in self.relevant[self.level] if not self.meets(Need(None, [s]), self.fetched))
        quoted = (need.holders[0] for need in self.point_needs if not self.meets(need, self.fetched))
        return list(dict.fromkeys([*self.fetched, *self.answer.cited, *missed, *quoted]))

    def at(self, level: Granularity, sources: list[Source]) -> list[Source]:
        """A doc has the rank of its first chunk among the distinct docs."""
        if level == "chunk":
            return sources
        return list(dict.fromkeys(self.dossier.doc_of(source) or source for source in sources))

    @cached_property
    def held(self) -> bool:
        """While evidence waits for review the gold has holes, which would flatter or wrong the retriever."""
        return bool(self.dossier.waiting) and self.answer.run.corpus == self.dossier.corpus

    @cached_property
    def grades(self) -> dict[Granularity, dict[Source, int]]:
        def gains(task: str) -> dict[Source, int]:
            graded = {} if self.held else self.values[task]
            return {item.source: GAINS[value] for item, value in graded.items() if item.source is not None}

        return {"chunk": gains("relevance"), "doc": gains("doc_relevance")}

    @cached_property
    def relevant(self) -> dict[Granularity, list[Source]]:
        return {
            level: [source for source, gain in grades.items() if gain >= RELEVANT]
            for level, grades in self.grades.items()
        }

    @cached_property
    def level(self) -> Granularity:
        """The finest level that both the trace and the gold have."""
        by_chunk = not any(isinstance(source, str) for source in self.fetched)
        return "chunk" if by_chunk and (self.relevant["chunk"] or not self.relevant["doc"]) else "doc"

    def is_relevant(self, source: Source) -> bool:
        if isinstance(source, int) and (source in self.grades["chunk"] or self.relevant["chunk"]):
            return source in self.relevant["chunk"]
        return self.dossier.doc_of(source) in self.relevant["doc"]

    def unjudged_top(self, k: int | None) -> set[Source]:
        """The top results that no person has graded or, without `k`, the passages of the context."""
        graded = {item.source for item in (*self.gold.values, *self.gold.disputed) if not item.answer}
        return set(self.ranked[:k] if k else self.answer.context) - graded

    @cached_property
    def required(self) -> list[KeyPoint]:
        return [point for point in working_list(self.dossier).points if point.required]

    @cached_property
    def point_needs(self) -> list[Need]:
        """The required key points that have evidence in the run's corpus version."""
        needs = (
            Need(point, list(dict.fromkeys(chunk for quote in quotes for chunk in self._holders[quote])))
            for point, quotes in self._quotes
        )
        return [need for need in needs if need.holders]

    @cached_property
    def lost_points(self) -> dict[KeyPoint, Quote]:
        """The required key points whose quotes are in no known passage of the run's corpus version."""
        placed = {need.point for need in self.point_needs}
        return {point: quotes[0] for point, quotes in self._quotes if quotes and point not in placed}

    @cached_property
    def _quotes(self) -> list[tuple[KeyPoint, Sequence[Quote]]]:
        return [(p, self.former_quotes.get(p.id) or p.evidence) for p in self.required if not self.held]

    @cached_property
    def _holders(self) -> dict[Quote, list[int]]:
        return {quote: self._holding(quote) for _point, quotes in self._quotes for quote in quotes}

    def _holding(self, quote: Quote) -> list[int]:
        own = [quote.chunk] if quote.chunk and self._in_corpus(quote.chunk) else []
        # The same words in another doc, or in a chunk that people failed, may be last year's rule.
        doc, grades = quote.chunk and self.dossier.doc_of(quote.chunk), self.grades["chunk"]
        return own + [
            chunk.key
            for chunk in self.dossier.chunks.values()
            if (not doc or chunk.doc_id == doc) and chunk.key not in own
            if grades.get(chunk.key, RELEVANT) >= RELEVANT
            if chunk.corpus == self.answer.run.corpus and has_term(chunk.text or "", quote.text)
        ]

    @cached_property
    def evidence_gap(self) -> GapReason | None:
        """What keeps the retrieval from being scored, whatever grades the case has."""
        if self.held:
            return GapReason.WAITING
        if any(i.task == "relevance" and why is GapReason.INCOMPLETE for i, why in self.unsettled.items()):
            return GapReason.INCOMPLETE
        if not self.logged.sources and (self.point_needs or any(self.relevant.values())):
            return GapReason.NOT_LOGGED
        return GapReason.IDS_ONLY if self._cannot_be_matched else None

    @property
    def _cannot_be_matched(self) -> bool:
        """Whether gold knows a passage by its text alone, and the run gives one by its id alone."""
        gold, fetched = (
            [self.dossier.chunks[source] for source in sources if isinstance(source, int)]
            for sources in (self.relevant["chunk"], self.fetched)
        )
        unnamed = (chunk for chunk in gold if chunk.id == f"text-{chunk.hash}" and chunk not in fetched)
        return any(unnamed) and not all(chunk.hash for chunk in fetched)

    @cached_property
    def why_nothing_is_relevant(self) -> GapReason | None:
        """None for an unanswerable case, which needs no evidence."""
        if self.answerable is False:
            return None
        if any(item.task in ("relevance", "doc_relevance", "answerable") for item in self.unsettled):
            return GapReason.DISPUTED
        is_graded = any(self.grades.values()) or self.passes("answerable")
        return GapReason.NO_EVIDENCE if is_graded else GapReason.UNLABELLED

    @cached_property
    def needs(self) -> list[Need]:
        """Each key point's evidence or, where none is quoted, any relevant source."""
        if self.passes("answerable") is False or self.evidence_gap:
            return []
        relevant = self.relevant[self.level]
        return self.point_needs or ([Need(None, relevant)] if relevant else [])

    def meets(self, need: Need, sources: Collection[Source], level: Granularity = "chunk") -> bool:
        """A whole doc meets a need through any of its chunks, and the other way round."""
        doc_of = self.dossier.doc_of
        return any(
            holder == source
            or (
                (level == "doc" or isinstance(holder, str) or isinstance(source, str))
                and (doc_of(holder) or holder) == doc_of(source)
            )
            for holder in need.holders
            for source in sources
        )

    @cached_property
    def answerable(self) -> ItemResult:
        said = self.outcome("answerable")
        return (
            True if said is GapReason.UNLABELLED and (self.required or any(self.relevant.values())) else said
        )

    @cached_property
    def refused(self) -> ItemResult:
        answered = self.outcome("answered")
        if isinstance(answered, bool):
            return not answered
        # A refusal makes no factual claim.
        return False if answered is GapReason.UNLABELLED and self.values["support"] else answered

    @cached_property
    def correct(self) -> ItemResult:
        """A blank answer is wrong, unless it is labelled otherwise or as a right refusal."""
        said = self.outcome("correctness")
        if self.is_blank and not isinstance(said, bool):
            return self.refused is True and self.answerable is False
        return said
