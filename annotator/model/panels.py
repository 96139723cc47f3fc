"""A panel is a judge whose labels follow from those of its members. They are worked out and never stored."""

from collections.abc import Mapping, Sequence
from math import ceil
from statistics import fmean

from annotator.model.gold import judge_values
from annotator.model.records import Dossier, Item, Label, Rater, Threshold
from annotator.model.rules import JudgeLabel, pass_line
from annotator.model.tasks import FAIL, PASS, Task

Panels = Mapping[int, Sequence[Rater]]  # each panel's key, and its members


def combine(task: Task, values: Sequence[str | None]) -> JudgeLabel:
    """A panel's label from its members' values. It has none where a member has none.

    The score is the mean of their grades, numbered from 0. The value is the nearest grade, the lower one in
    a tie. If a member says only pass or fail, so does the panel.
    """
    line, top = pass_line(task), len(task.scale) - 1
    # A bare pass or fail counts as the mean of the grades on its side.
    numbers: dict[str | None, float] = {FAIL: (line - 0.5) / 2, PASS: (line + 0.5 + top) / 2}
    numbers.update((grade, number) for number, grade in enumerate(task.scale))
    if not all(value in numbers for value in values):
        return JudgeLabel(None)
    score = fmean(numbers[value] for value in values)
    if all(value in task.scale for value in values):
        return JudgeLabel(task.scale[ceil(score - 0.5)], score)
    return JudgeLabel(PASS if score > line else FAIL, score)


def panel_labels(
    dossier: Dossier,
    panels: Panels,
    tasks: Mapping[str, Task],
    thresholds: Mapping[tuple[int, str], Threshold],
) -> list[Label]:
    """Each panel's labels on the items that all its members were asked, to be added to `dossier.judged`."""
    if not panels:
        return []
    values = judge_values(dossier, thresholds)
    latest: dict[int, dict[Item, Label]] = {}
    for label in dossier.judged:
        latest.setdefault(label.rater, {})[label.item] = label
    found = []
    for panel, members in panels.items():
        # An item that no member labelled directly is left to follow from the panel's labels on its parts.
        for item in dict.fromkeys(item for member in members for item in latest.get(member.key, ())):
            if item.task in tasks and all(item in values.get(member.key, ()) for member in members):
                said = [values[member.key][item] for member in members]
                given = [latest[member.key].get(item) for member in members]
                value, score, _confidence = combine(tasks[item.task], said)
                reason = "\n".join(map(_vote, members, said, given))
                at, key = max((label.at, label.key) for label in given if label)
                found.append(Label(item, panel, value, "judge", reason=reason, score=score, at=at, key=key))
    return found


def _vote(member: Rater, value: str | None, label: Label | None) -> str:
    return f"{member.name} ({value or '–'}) {label.reason if label else ''}".strip()
