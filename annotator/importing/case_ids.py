"""Which case a row means. A case without an id is known by its question, its asker and its history."""

import re
from collections.abc import Callable, Iterable, Sequence

from annotator.errors import Refused
from annotator.formats.parsed import CaseRecord, CaseRef
from annotator.formats.read.lines import at
from annotator.language import _
from annotator.model.records import Case, Turn, text_hash
from annotator.text.words import normalised

_OURS = re.compile(r"q-[0-9a-f]{8}(?P<repeat>-\d+)?")
_MOST_TYPOS = 3


def called(case: Case) -> str:
    """The case in the user's words: their id, or its question where we made the id."""
    if not _OURS.fullmatch(case.id):
        return case.id
    return case.question if len(case.question) <= 80 else f"{case.question[:80]}…"


def made_id(ref: CaseRef) -> str:
    turns = (f"{role}:{words}" for role, words in _spoken(ref.history or ()))
    known_by = "\n".join([normalised(ref.question or ""), *filter(None, [ref.asker]), *turns])
    return f"q-{text_hash(known_by)[:8]}" + (f"-{ref.repeat + 1}" if ref.repeat else "")


def is_typo(one: str, other: str) -> bool:
    """Whether two questions differ by a slip of the keys: a letter in five at most, and never a number."""
    from rapidfuzz.distance import OSA

    one, other = normalised(one), normalised(other)
    allowed = min(_MOST_TYPOS, len(one) // 5)
    is_near = OSA.distance(one, other, score_cutoff=allowed) <= allowed
    return is_near and re.findall(r"\d+", one) == re.findall(r"\d+", other)


def _spoken(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    return [(turn.role, normalised(turn.content)) for turn in turns]


def _is_exactly(case: Case, ref: CaseRef) -> bool:
    return case.asker == ref.asker and _spoken(case.history) == _spoken(ref.history or ())


def _may_be(case: Case, ref: CaseRef) -> bool:
    """Whether nothing that the row says sets it apart from the case."""
    same_history = ref.history is None or _spoken(case.history) == _spoken(ref.history)
    return same_history and (None in (case.asker, ref.asker) or case.asker == ref.asker)


class CaseIndex:
    def __init__(self, cases: Iterable[Case]) -> None:
        self.by_id: dict[str, Case] = {}
        self._by_question: dict[str, dict[str, None]] = {}
        self._matched: dict[CaseRef, str] = {}
        for case in cases:
            self.remember(case)

    def remember(self, case: Case) -> None:
        self.by_id[case.id] = case
        self._by_question.setdefault(normalised(case.question), {})[case.id] = None

    def id_of(self, ref: CaseRef) -> str:
        """The id of a row's case, known or new, once the file has been through `match`."""
        return self._matched.get(ref) or ref.id or made_id(ref)

    def candidates(self, ref: CaseRef) -> list[Case]:
        if ref.id is None and ref not in self._matched and (asking := self._asking(ref, _may_be)):
            return [case for case in asking if _is_exactly(case, ref)] or asking
        case = self.by_id.get(self.id_of(ref))
        return [case] if case else []

    def match(self, records: list[CaseRecord]) -> None:
        """Find the known cases of the rows that have no id, or only one that a tool made up.

        No two different rows get the same case, so one question from two askers stays two cases.
        """
        taken = {record.id for record in records if record.id}
        unnamed = {r.ref: r for r in records if r.id is None or (r.tool_id and r.id not in self.by_id)}
        for fits in (_is_exactly, _may_be):
            for ref, record in unnamed.items():
                if ref not in self._matched and not ref.repeat:
                    free = [c for c in self._asking(ref, fits) if not _is_repeat(c) and c.id not in taken]
                    if len(free) == 1:
                        taken.add(self._matched.setdefault(ref, free[0].id))
                    elif free and ref.id is None:
                        with at(record.where):
                            raise ambiguous(free)
        left = [ref for ref in unnamed if ref.id is None and ref not in self._matched]
        if any("question" in record.columns for record in records) and len(left) <= len(taken):
            self._match_corrections(left, taken)
        for ref in left:
            self._matched.setdefault(ref, self._own_id(ref))

    def _match_corrections(self, refs: list[CaseRef], taken: set[str]) -> None:
        """In a sheet that is otherwise known, a new question one slip away from a missing one corrects it."""
        missing = [case for case in self.by_id.values() if case.id not in taken]
        if len(missing) > len(taken):
            return
        for ref in refs:
            near = [c for c in missing if _may_be(c, ref) and is_typo(c.question, ref.question or "")]
            if len(near) == 1 and made_id(ref) not in self.by_id:
                self._matched[ref] = near[0].id
                missing.remove(near[0])

    def _own_id(self, ref: CaseRef) -> str:
        """The id that follows from the row. It still finds a case whose question was corrected since."""
        id = made_id(ref)
        holder = self.by_id.get(id)
        if holder is None or ref.repeat or _is_exactly(holder, ref):
            return id
        return f"q-{text_hash(id)[:8]}"  # that case has since been given an asker or a history

    def _asking(self, ref: CaseRef, fits: Callable[[Case, CaseRef], bool]) -> list[Case]:
        ids = self._by_question.get(normalised(ref.question or ""), ())
        return [self.by_id[id] for id in ids if fits(self.by_id[id], ref)]


def _is_repeat(case: Case) -> bool:
    found = _OURS.fullmatch(case.id)
    return bool(found and found["repeat"])


def ambiguous(cases: list[Case]) -> Refused:
    return Refused(
        _(
            "%(num)d cases ask “%(question).80s”. Add a column with the case's id, its asker or its history.",
            num=len(cases),
            question=cases[0].question,
        )
    )
