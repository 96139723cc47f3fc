"""Carrying gold into a new corpus version.

A passing grade follows its text, or a key point's quote, where that stands unchanged in a chunk of the
same doc (by a quote alone, as `partial`). A failing grade follows only an identical chunk. Other evidence
waits for review, and so does a case that new text may have changed.
"""

from collections.abc import Mapping
from functools import cache, cached_property

from msgspec.structs import replace

from annotator.model.gold import Gold, final_gold
from annotator.model.key_points import rival_lists, working_list
from annotator.model.records import Chunk, Dossier, Item, Label, Quote, Source
from annotator.model.tasks import Task
from annotator.rechunking.exact_match import Occurrence
from annotator.rechunking.quotes import anchored, repointed
from annotator.rechunking.report import CarriedEvidence, CarryReport
from annotator.rechunking.version_text import CorpusVersion
from annotator.store import Project, cases, dossiers, evidence, labels, raters, tasks
from annotator.store.evidence import DOC_TASKS, Fate, Piece
from annotator.text.words import amounts

BY_QUOTE = "partial"


def carry_over(project: Project, old_corpus: int, new_corpus: int) -> CarryReport:
    """It may be repeated as the new version grows, and then takes what has turned up off the queue."""
    report = CarryReport()
    with project.writing():
        old, new = CorpusVersion(project, old_corpus), CorpusVersion(project, new_corpus)
        former, known_tasks = evidence.former_quotes(project, old_corpus), tasks.load(project)
        reviews = {review.piece[:3]: review for review in evidence.reviews(project)}
        for dossier in [*dossiers.load(project), *dossiers.load(project, cases.retired(project))]:
            carrier = _Carrier(dossier, known_tasks, old, new, former.get(dossier.case.key, {}))
            report.outcomes += carrier.outcomes()
            carrier.save(project)
        decided = {piece for piece, review in reviews.items() if review.decided}
        report.outcomes = [outcome for outcome in report.outcomes if outcome.piece[:3] not in decided]
        lost = (o.piece for o in report.outcomes if not o.now_in and o.piece[:3] not in reviews)
        evidence.add_reviews(project, lost)
        found = (reviews.get(o.piece[:3]) for o in report.outcomes if o.now_in)
        firsts = {old.docs[doc][0].key for doc in old.docs.keys() & new.docs.keys()}
        back = (r for r in reviews.values() if r.piece.fate == "doc_removed" and r.piece.chunk in firsts)
        evidence.close_reviews(project, (r.key for r in (*found, *back) if r and not r.decided), None)
    return CarryReport([outcome for outcome in report.outcomes if not outcome.case.retired])


def wanted_docs(gold: Gold, known_tasks: Mapping[str, Task]) -> list[Item]:
    """The items by which gold asks for a whole doc."""
    asking = (item for item in gold.values if item.task in DOC_TASKS)
    return [item for item in asking if known_tasks[item.task].passes(gold.values[item])]


class _Carrier:
    """One case's evidence on its way from the old version to the new."""

    def __init__(
        self,
        dossier: Dossier,
        known_tasks: Mapping[str, Task],
        old: CorpusVersion,
        new: CorpusVersion,
        former: dict[str, list[Quote]],
    ) -> None:
        self.dossier, self.tasks, self.old, self.new = dossier, known_tasks, old, new
        self.gold = final_gold(dossier, known_tasks, old.key)
        self.grades = {
            item.source: value for item, value in self.gold.values.items() if item.task == "relevance"
        }
        self.passing = [dossier.chunks[key] for key in dossier.chunks if self._passes(key)]
        self.by_point = {point: list(quotes) for point, quotes in former.items()}
        for points in (working_list(dossier), *rival_lists(dossier)):
            for point in points.points:
                self.by_point.setdefault(point.id, []).extend(filter(None, map(self._old, point.evidence)))
        self.quotes = list(dict.fromkeys(quote for quotes in self.by_point.values() for quote in quotes))
        self.follow = cache(self._follow)
        self.holding = cache(self._holding)

    def outcomes(self) -> list[CarriedEvidence]:
        found = [self._of_quote(quote) for quote in self.quotes]
        found += filter(None, map(self._of_chunk, self.passing))
        disputed = (item.source for item in self.gold.disputed if item.task == "relevance")
        sources = (self.dossier.chunks[key] for key in disputed if isinstance(key, int))
        found += [self._outcome(chunk, None, "disputed", []) for chunk in sources]
        found += [self._outcome(chunk, None, "doc_removed", []) for chunk in self._lost_docs()]
        return found + self._new_text

    @cached_property
    def _new_text(self) -> list[CarriedEvidence]:
        """Sentences added beside the evidence, or a passage that may answer an unanswerable case."""
        if not self.old.is_whole:
            return []
        if self.gold.values.get(Item("answerable", self.dossier.case.key)) == "no":
            chunk = self.new.may_answer(self.dossier.case.question, self.old)
            return [self._outcome(chunk, None, "may_answer", [])] if chunk else []
        if working_list(self.dossier).is_empty:  # a grade stays true beside new text
            return []
        quoted = {quote.chunk for quote in self.quotes}
        places = [place for quote in self.quotes for place in self.follow(quote)]
        places += [
            place for chunk in self.passing if chunk.key not in quoted for place in self.holding(chunk)
        ]
        added = {new: place.chunk for place in places for new in self.new.added_at(place, self.old, margin=1)}
        return [self._outcome(chunk, sentence, "text_added", []) for sentence, chunk in added.items()]

    def _of_chunk(self, chunk: Chunk) -> CarriedEvidence | None:
        """None where the chunk lost a quote: that quote is reviewed instead."""
        if holders := self._holders(chunk):
            return self._outcome(chunk, None, "unchanged", holders)
        quoted = [self.follow(quote) for quote in self.quotes if quote.chunk == chunk.key]
        if not all(quoted):
            return None
        holders = list(dict.fromkeys(place.chunk for places in quoted for place in places))
        if holders and not self._loses_a_number(chunk, holders):
            return self._outcome(chunk, None, "by_quote", holders)
        fate = self.new.around(chunk).fate(chunk.text) if chunk.text else "no_text"
        return self._outcome(chunk, None, fate, [])

    def _loses_a_number(self, chunk: Chunk, holders: list[Chunk]) -> bool:
        """Whether the new chunks lack a number that the old one gave to a key point without a quote."""
        gone = amounts(chunk.text or "")
        for holder in holders:
            gone -= amounts(holder.text or "")
        unquoted = (point for point in working_list(self.dossier).points if not self.by_point[point.id])
        return any(gone & amounts(point.text) for point in unquoted)

    def _lost_docs(self) -> list[Chunk]:
        """The first chunk of each doc that gold asks for as a whole, and that the new version lacks."""
        told = {chunk.doc_id for chunk in self.passing}
        docs = dict.fromkeys(str(item.source) for item in wanted_docs(self.gold, self.tasks))
        gone = (doc for doc in docs if doc in self.old.docs and doc not in self.new.docs and doc not in told)
        return [] if self.new.docs.keys() == {None} else [self.old.docs[doc][0] for doc in gone]

    def save(self, project: Project) -> None:
        dossier, case = self.dossier, self.dossier.case.key
        lists = repointed(dossier.point_lists, self._moved)
        labelled = {label.item for label in dossier.labels}
        carried = {item: value for item, value in self._carried().items() if item not in labelled}

        # What nobody had graded yet is still to be asked.
        old = (chunk for chunk in dossier.chunks.values() if chunk.corpus == self.old.key)
        ungraded = (twin.key for chunk in old if chunk.key not in self.grades for twin in self._twins(chunk))
        quoted = (quote.chunk for points in lists for point in points.points for quote in point.evidence)
        pool: dict[Source | None, bool] = dict.fromkeys(quoted, False)
        pool |= dict.fromkeys([*ungraded, *(item.source for item in carried)], True)
        added = {(case, s): asked for s, asked in pool.items() if s and s not in dossier.chunks}
        cases.add_to_pool(project, added)

        evidence.add_former_quotes(project, case, self.by_point)
        evidence.save_quotes(project, {points.key: points.points for points in lists})
        if carried:
            rater = raters.ensure(project, raters.CASE_FILE, "file").key
            labels.add(project, (Label(item, rater, value, "carried") for item, value in carried.items()))

    def _carried(self) -> dict[Item, str]:
        """A new chunk takes the grade of an identical one, else of the best that it holds, else by quote."""
        item = Item("relevance", self.dossier.case.key)
        carried = {
            replace(item, source=place.chunk.key): BY_QUOTE
            for quote in self.quotes
            if self._passes(quote.chunk)
            for place in self.follow(quote)
        }
        scale = self.tasks[item.task].scale
        for chunk in sorted(self.passing, key=lambda c: scale.index(self.grades[c.key])):
            carried |= {replace(item, source=c.key): self.grades[chunk.key] for c in self._holders(chunk)}
        for graded, value in self.gold.values.items():
            if isinstance(graded.source, int) and not graded.answer:
                twins = self._twins(self.dossier.chunks[graded.source])
                carried |= {replace(graded, source=twin.key): value for twin in twins}
        return carried

    def _passes(self, chunk: int | None) -> bool:
        return self.tasks["relevance"].passes(self.grades.get(chunk))

    def _twins(self, chunk: Chunk) -> list[Chunk]:
        return self.new.around(chunk).identical(chunk)

    def _holding(self, chunk: Chunk) -> list[Occurrence]:
        return self.new.around(chunk).holding(chunk, self.old.around(chunk))

    def _holders(self, chunk: Chunk) -> list[Chunk]:
        return list(dict.fromkeys(place.chunk for place in self.holding(chunk)))

    def _old(self, quote: Quote) -> Quote | None:
        quote = anchored(self.dossier, quote, self.old.key)
        is_old = quote.chunk and self.dossier.chunks[quote.chunk].corpus == self.old.key
        return quote if is_old and quote.text.strip() else None

    def _follow(self, quote: Quote) -> list[Occurrence]:
        """The chunk that holds all of the quote's old chunk comes first."""
        source = self.dossier.chunks[quote.chunk or 0]
        places = self.new.around(source).follow(quote.text, source, self.old.around(source))
        return sorted(places, key=lambda place: place.chunk not in self._holders(source))

    def _moved(self, quote: Quote) -> list[Quote]:
        old = self._old(quote)
        places = self.follow(old) if old else []
        return [places[0].quote if places else quote]

    def _of_quote(self, quote: Quote) -> CarriedEvidence:
        source, holders = self.dossier.chunks[quote.chunk or 0], [p.chunk for p in self.follow(quote)]
        fate = "unchanged" if holders else self.new.around(source).fate(quote.text)
        return self._outcome(source, quote.text, fate, holders)

    def _outcome(self, source: Chunk, quote: str | None, fate: Fate, now_in: list[Chunk]) -> CarriedEvidence:
        piece = Piece(self.dossier.case.key, source.key, quote, self.grades.get(source.key), fate)
        return CarriedEvidence(piece, self.dossier.case, source, now_in)
