"""Agreement among people on one task and slice, from their blind labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.calibration.values import CaseValues
from annotator.model.records import Item, Rater
from annotator.model.tasks import Task
from annotator.stats.agreement import AC1, ALPHA, FLEISS, KAPPA, Coefficient, agreeing_share
from annotator.stats.intervals import Array, Estimate, Rate, paired_rate, rate

MISSING = -1
DEPENDABLE_ALPHA = 0.667  # Krippendorff's floor for drawing even tentative conclusions
DEPENDABLE_AGREEMENT = 0.95  # above this, a low alpha only says that one grade dominates


@dataclass(frozen=True)
class Ratings:
    """A row for each item and a column for each person: the grade's place on the scale, or MISSING."""

    people: Sequence[Rater]
    cases: NDArray[np.intp]  # each row's case
    grades: NDArray[np.intp]

    def within(self, cases: Iterable[int]) -> "Ratings":
        chosen = np.isin(self.cases, list(cases))
        return Ratings(self.people, self.cases[chosen], self.grades[chosen])


def ratings(
    cases: Iterable[CaseValues], people: Sequence[Rater], tasks: Mapping[str, Task]
) -> dict[str, Ratings]:
    """By task, for those that anyone has labelled."""
    columns = {person.key: column for column, person in enumerate(people)}
    rows: dict[str, dict[Item, list[int]]] = defaultdict(lambda: defaultdict(lambda: [MISSING] * len(people)))
    for case in cases:
        for person, values in case.people.items():
            for item, value in values.items():
                rows[item.task][item][columns[person]] = tasks[item.task].scale.index(value)
    return {name: _as_ratings(people, rows[name]) for name in tasks if name in rows}


def _as_ratings(people: Sequence[Rater], grades: Mapping[Item, list[int]]) -> Ratings:
    return Ratings(people, np.array([item.case for item in grades]), np.array(list(grades.values())))


class RaterPair(NamedTuple):
    first: Rater
    second: Rater
    items: int
    kappa: Estimate


class Strictness(NamedTuple):
    """How much more often a person fails an item than the others who labelled it."""

    person: Rater
    items: int
    difference: Estimate


@dataclass
class PeopleRow:
    task: Task
    slice: str | None
    ratings: Ratings

    @property
    def cases(self) -> int:
        return len(self._by_case(self._paired, self._paired))

    @property
    def items(self) -> int:
        """Those with two labels or more."""
        return int(self._paired.sum())

    @property
    def raters(self) -> int:
        return int(self._given.any(0).sum())

    @property
    def labelled_once(self) -> int:
        return len(self._paired) - self.items

    @property
    def differing(self) -> int:
        return int((np.count_nonzero(self._counts, axis=1) > 1).sum())

    @property
    def only_grade(self) -> str | None:
        """The grade of every label that was compared, if there was just one."""
        used = np.flatnonzero(self._counts[self._paired].sum(0))
        return self.task.scale[used[0]] if len(used) == 1 else None

    @property
    def constant_raters(self) -> list[tuple[Rater, str]]:
        """Those who gave one grade to all the items that were compared, with its caption."""
        used = zip(self.ratings.people, self._marks[self._paired].sum(0) > 0, strict=True)
        constant = ((person, grades.argmax()) for person, grades in used if grades.sum() == 1)
        return [(person, self.task.caption(self.task.scale[grade])) for person, grade in constant]

    @cached_property
    def agreement(self) -> Rate:
        return self._agreement(self._counts)

    @cached_property
    def binary_agreement(self) -> Rate:
        return self._agreement(self._sides)

    @cached_property
    def alpha(self) -> Estimate:
        return self._coefficient(ALPHA, self._counts)

    @cached_property
    def binary_alpha(self) -> Estimate:
        return self._coefficient(ALPHA, self._sides)

    @cached_property
    def fleiss(self) -> Estimate:
        return self._coefficient(FLEISS, self._counts)

    @cached_property
    def binary_fleiss(self) -> Estimate:
        return self._coefficient(FLEISS, self._sides)

    @cached_property
    def ac1(self) -> Estimate:
        return self._coefficient(AC1, self._counts)

    @property
    def guideline_needs_work(self) -> bool:
        if self.alpha.value is None or self.alpha.low is None:
            return False
        return self.alpha.value < DEPENDABLE_ALPHA and (self.agreement.value or 0) < DEPENDABLE_AGREEMENT

    @cached_property
    def pairs(self) -> list[RaterPair]:
        found, people = [], self.ratings.people
        for first, second in combinations(range(len(people)), 2):
            both = self._given[:, first] & self._given[:, second]
            if both.any():
                confusions = self._marks[:, first, :, None] & self._marks[:, second, None, :]
                kappa = KAPPA.between(self._by_case(confusions, both))
                found.append(RaterPair(people[first], people[second], int(both.sum()), kappa))
        return found

    @cached_property
    def strictness(self) -> list[Strictness]:
        found, fails = [], self._given & (self.ratings.grades < self._pass_line)
        for column, person in enumerate(self.ratings.people):
            shared = self._given[:, column] & self._paired
            if shared.any():
                by_others = (fails.sum(1) - fails[:, column]) / np.maximum(self._given.sum(1) - 1, 1)
                extra_fails = self._by_case(fails[:, column] - by_others, shared)
                difference = paired_rate(extra_fails, self._by_case(shared, shared))
                found.append(Strictness(person, int(shared.sum()), difference))
        return found

    @cached_property
    def passing_overlap(self) -> Rate:
        """Of the items that either of two people passed, the share that both did (Jaccard's index).

        Each pair counts on the cases that both labelled, so a passage that only one of them found counts.
        """
        every = np.ones(len(self._paired), bool)
        passes = self.ratings.grades >= self._pass_line
        took_part, passed = self._by_case(self._given, every) > 0, self._by_case(passes, every)
        both = self._by_case(passes.sum(1) * (passes.sum(1) - 1) / 2, every)
        either = passed.sum(1) * (took_part.sum(1) - 1) - both
        shared = took_part.sum(1) > 1
        return rate(both[shared], either[shared])

    def _agreement(self, counts: Array) -> Rate:
        paired = self._paired
        return rate(self._by_case(agreeing_share(counts), paired), self._by_case(paired, paired))

    def _coefficient(self, coefficient: Coefficient, counts: Array) -> Estimate:
        assert coefficient.tabulate
        return coefficient.estimate(self._by_case(coefficient.tabulate(counts), np.ones(len(counts), bool)))

    def _by_case(self, values: NDArray[Any], chosen: NDArray[np.bool_]) -> Array:
        """The chosen rows, summed for each case that has any. A case's rows stand together."""
        starts = np.flatnonzero(np.diff(self.ratings.cases[chosen], prepend=0))
        return np.add.reduceat(values[chosen].astype(float), starts)

    @property
    def _pass_line(self) -> int:
        return self.task.scale.index(self.task.pass_from)

    @cached_property
    def _given(self) -> NDArray[np.bool_]:
        return np.not_equal(self.ratings.grades, MISSING)

    @cached_property
    def _paired(self) -> NDArray[np.bool_]:
        return np.asarray(self._given.sum(1) > 1)

    @cached_property
    def _marks(self) -> NDArray[np.bool_]:
        """By item, person and grade."""
        return np.equal(self.ratings.grades[:, :, None], np.arange(len(self.task.scale)))

    @cached_property
    def _counts(self) -> Array:
        return np.asarray(self._marks.sum(1), float)

    @cached_property
    def _sides(self) -> Array:
        return np.add.reduceat(self._counts, [0, self._pass_line], axis=1)

    def figures(self) -> dict[str, Any]:
        pairs = [{"raters": [a.name, b.name], "items": items, "kappa": k} for a, b, items, k in self.pairs]
        strictness = [{"rater": p.name, "items": n, "fails_more_by": by} for p, n, by in self.strictness]
        overlap = {"passing_overlap": self.passing_overlap} if self.task.level in ("chunk", "doc") else {}
        own = {name: getattr(self, name) for name in _FIGURES}
        return own | overlap | {"pairs": pairs, "strictness": strictness}


_FIGURES = (
    *("cases", "items", "raters", "labelled_once"),
    *("agreement", "alpha", "ac1", "fleiss", "binary_agreement", "binary_alpha"),
)
