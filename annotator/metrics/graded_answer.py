"""One answer, seen through its case's labels. Every metric and diagnosis reads this."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from annotator.metrics.catalog import Name
from annotator.model.gold import Gold
from annotator.model.items import wholes
from annotator.model.key_points import working_list
from annotator.model.records import Answer, Dossier, Item, KeyPoint, Quote, Source
from annotator.model.tasks import EVIDENCE_LEVELS, FAIL, PASS, Task
from annotator.rechunking.exact_match import has_term

Granularity = Literal["chunk", "doc"]
GAINS = {"irrelevant": 0, "topical": 1, "partial": 2, "complete": 3, FAIL: 0, PASS: 2}
RELEVANT = GAINS["partial"]


class Need(NamedTuple):
    """Evidence that a right answer needs. Any one holder meets it, so overlapping chunks count once."""

    point: KeyPoint | None
    holders: list[Source]


@dataclass
class GradedAnswer:
    dossier: Dossier
    answer: Answer
    tasks: Mapping[str, Task]
    gold: Gold  # of the corpus version that the run used
    former_quotes: Mapping[str, list[Quote]]  # by key point, where that version has been replaced
    values: dict[str, dict[Item, str]] = field(default_factory=lambda: defaultdict(dict))  # by task
    judged: set[str] = field(default_factory=set)  # the tasks in which a judge filled something in

    def __post_init__(self) -> None:
        for item, value in self.gold.values.items():
            if self._is_ours(item):
                self.values[item.task][item] = value

    def fillable(self, said: Mapping[Item, str | None]) -> dict[Item, str]:
        """A judge's values on this answer and its evidence, where people have said nothing."""
        people = {*self.gold.values, *self.gold.disputed, *self.gold.undecided}
        # A judge's view of a whole would bring back its view of the parts that people overruled.
        people |= {whole for whole, parts in wholes(self.dossier).items() if not people.isdisjoint(parts)}
        return {
            item: value
            for item, value in said.items()
            if value and item not in people and item.claim not in self.gold.not_factual
            if self._is_ours(item)
        }

    def fill(self, values: Iterable[tuple[Item, str]]) -> None:
        for item, value in values:
            self.values[item.task][item] = value
            self.judged.add(item.task)

    def judged_behind(self, name: Name, level: Granularity) -> set[str]:
        """The tasks in which this metric, scored at this level, reads a judge's labels."""
        unread = {"doc_relevance" if (level if name.k else self.level) == "chunk" else "relevance"}
        if name.base == "citation_precision" and any(isinstance(s, str) for s in self.answer.cited):
            unread = set()
        return self.judged.intersection(name.metric.tasks) - unread

    @property
    def is_labelled(self) -> bool:
        """Whether the answer itself has any label, beside its evidence."""
        return any(item.answer for values in self.values.values() for item in values)

    def _is_ours(self, item: Item) -> bool:
        return item.answer == self.answer.key if item.answer else self._in_corpus(item.source)

    def _in_corpus(self, source: Source | None) -> bool:
        return not isinstance(source, int) or self.dossier.chunks[source].corpus == self.answer.run.corpus

    def value(
        self, task: str, source: Source | None = None, claim: int | None = None, point: str | None = None
    ) -> tuple[str, bool] | None:
        """One item's grade, and whether it is a judge's."""
        answer = None if self.tasks[task].level in EVIDENCE_LEVELS else self.answer.key
        item = Item(task, self.dossier.case.key, answer, claim, source, point)
        value = self.values[task].get(item)
        return (value, item not in self.gold.values) if value else None

    def passes(self, task: str) -> list[bool]:
        return [value in self.tasks[task].passing for value in self.values[task].values()]

    def verdict(self, task: str) -> bool | None:
        """For a task with one item to a case or an answer."""
        return next(iter(self.passes(task)), None)

    def failing(self, task: str) -> list[Item]:
        return [item for item, value in self.values[task].items() if value not in self.tasks[task].passing]

    def marked(self, task: str) -> set[Source | None]:
        return {item.source for item, value in self.values[task].items() if self.tasks[task].passes(value)}

    def from_docs(self, task: str, sources: Iterable[Source]) -> list[Source]:
        """Those of the sources whose doc has this mark."""
        docs = self.marked(task)
        return [s for s in dict.fromkeys(sources) if self.dossier.doc_of(s) in docs] if docs else []

    @cached_property
    def retrieved(self) -> list[Source]:
        return [hit.source for hit in self.answer.retrieved] or self.ranked or self.answer.context

    @cached_property
    def ranked(self) -> list[Source]:
        hits = self.answer.reranked or self.answer.retrieved
        return [hit.source for hit in hits] or self.answer.context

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

    @cached_property
    def unjudged(self) -> set[Source]:
        """What the run brought and no person has graded."""
        graded = {item.source for item in (*self.gold.values, *self.gold.disputed) if not item.answer}
        return set(self.fetched) - graded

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
    def evidence(self) -> dict[Source, frozenset[Quote | Source]]:
        """What each relevant chunk offers: the quotes that it holds or, where it holds none, itself."""
        return {chunk: frozenset(self._quotes_in(chunk) or [chunk]) for chunk in self.relevant["chunk"]}

    def _quotes_in(self, chunk: Source) -> list[Quote | Source]:
        return [quote for quote, holders in self._holders.items() if chunk in holders]

    @cached_property
    def needs(self) -> list[Need]:
        """Each key point's evidence or, where none is quoted, any relevant source."""
        if self.verdict("answerable") is False:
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
    def answerable(self) -> bool | None:
        said = self.verdict("answerable")
        if said is None and Item("answerable", self.dossier.case.key) not in self.gold.disputed:
            return True if self.needs else None
        return said

    @cached_property
    def refused(self) -> bool | None:
        answered = self.verdict("answered")
        if answered is not None:
            return not answered
        if self.answer.text is not None and not self.answer.text.strip():
            return True
        return False if self.values["support"] else None  # a refusal makes no factual claim
