"""What gold, each person and each judge say about a case, narrowed to a run or a guideline version."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from msgspec import structs

from annotator.judging.planning import belongs_to
from annotator.model import gold
from annotator.model.records import Dossier, Item, Label, Threshold
from annotator.model.rules import JudgeLabel
from annotator.model.tasks import Task

T = TypeVar("T")
Reference = dict[Item, str | None]  # gold's grades; None is an open dispute


class Scope(NamedTuple):
    run: int | None = None
    guideline: int | None = None


@dataclass
class CaseValues:
    whole: Dossier
    tasks: Mapping[str, Task]
    thresholds: Mapping[tuple[int, str], Threshold]
    scope: Scope

    @property
    def key(self) -> int:
        return self.whole.case.key

    @cached_property
    def dossier(self) -> Dossier:
        if self.scope.guideline is None:
            return self.whole
        labels = [label for label in self.whole.labels if label.guideline == self.scope.guideline]
        labelled = {label.item for label in labels}
        rulings = [ruling for ruling in self.whole.rulings if ruling.item in labelled]
        return structs.replace(self.whole, labels=labels, rulings=rulings)

    @cached_property
    def final_gold(self) -> gold.Gold:
        return gold.final_gold(self.whole, self.tasks)

    @cached_property
    def blind_gold(self) -> gold.Gold:
        return gold.blind_gold(self.dossier, self.tasks)

    @cached_property
    def reviewed_gold(self) -> gold.Gold:
        if all(label.blind for label in self.dossier.labels) and all(d.blind for d in self.dossier.rulings):
            return self.blind_gold
        return gold.reviewed_gold(self.dossier, self.tasks)

    @cached_property
    def blind(self) -> Reference:
        return self._reference(self.blind_gold)

    @cached_property
    def reviewed(self) -> Reference:
        return self.blind if self.reviewed_gold is self.blind_gold else self._reference(self.reviewed_gold)

    @cached_property
    def changed(self) -> list[Item]:
        """The items of blind gold that review has altered."""
        if self.reviewed is self.blind:
            return []
        return [item for item, value in self.blind.items() if self.reviewed.get(item) != value]

    @cached_property
    def people(self) -> dict[int, dict[Item, str]]:
        return {rater: self.in_run(values) for rater, values in gold.people_values(self.dossier).items()}

    @cached_property
    def judges(self) -> dict[int, dict[Item, str | None]]:
        return gold.judge_values(self.dossier, self.thresholds)

    @cached_property
    def latest_labels(self) -> dict[int, dict[Item, Label]]:
        """By judge. Values that follow from others have no label of their own."""
        found: dict[int, dict[Item, Label]] = {}
        for label in self.whole.judged:
            found.setdefault(label.rater, {})[label.item] = label
        return found

    def judge_labels(self, judge: int, task: str) -> dict[Item, JudgeLabel]:
        """The judge's values on one task, each with its score and confidence where it has them."""
        given, found = self.latest_labels.get(judge, {}), {}
        for item, value in self.judges.get(judge, {}).items():
            if item.task == task:
                label = given.get(item)
                found[item] = JudgeLabel(value, label.score, label.confidence) if label else JudgeLabel(value)
        return found

    def _reference(self, settled: gold.Gold) -> Reference:
        return self.in_run({**settled.values, **dict.fromkeys([*settled.disputed, *settled.undecided])})

    def in_run(self, values: dict[Item, T]) -> dict[Item, T]:
        if self.scope.run is None:
            return values
        belongs = belongs_to(self.whole, self.scope.run)
        return {item: value for item, value in values.items() if belongs(item)}
