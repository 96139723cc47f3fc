"""Which cases may speak for a judge version.

A prompt that was written with some cases' mistakes in view flatters itself on them. So once any judge's
mistakes have been opened, a new version is measured only on the test split, whose mistakes stay hidden,
and on cases that are labelled after it. A case that its prompt quotes is in none of its figures.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from annotator.model.gold import Gold
from annotator.model.items import wholes
from annotator.model.records import Dossier, Item
from annotator.store import Project, cases, judges, settings, tasks

# A whole's value can follow from its parts, so what was tuned for the one was tuned for the other.
_WHOLE_OF = {"support": "faithfulness", "relevance": "doc_relevance", "citation": "sufficiency"}
_KIN = _WHOLE_OF | {whole: part for part, whole in _WHOLE_OF.items()}


class Exclusions(NamedTuple):
    """Where one judge stands on one task. The default is a judge that every case counts for."""

    left_out: frozenset[int] = frozenset()  # cases that its prompt quotes
    tuned_on: frozenset[int] = frozenset()  # cases whose figures are shown apart, marked as tuned

    def counts(self, case: int) -> bool:
        """Whether the case counts toward the verdict."""
        return case not in self.left_out and case not in self.tuned_on


def exclusions_by_judge(
    project: Project, thresholds: Iterable[tuple[int, str, list[int]]] = ()
) -> defaultdict[tuple[int, str], Exclusions]:
    """By rater and task, for any judge. `thresholds` adds the cases that thresholds were tuned on."""
    found: defaultdict[tuple[int, str], Exclusions] = defaultdict(Exclusions)
    exclusions = judges.exclusions(project)
    exclusions += [(rater, task, [], tuned_on) for rater, task, tuned_on in thresholds]
    for rater, task, quoted, tuned_on in exclusions:
        for name in with_whole(task):
            known = found[rater, name]
            left_out = known.left_out.union(quoted)
            found[rater, name] = Exclusions(left_out, known.tuned_on.union(tuned_on or ()) - left_out)
    return found


def mistakes_opened(project: Project) -> bool:
    return settings.get(project, "test_split", None) is not None


def hidden_cases(project: Project) -> frozenset[int]:
    """The test split. No page or file shows a judge's label on these cases, only totals."""
    split: list[int] = settings.get(project, "test_split", [])
    return frozenset(split)


def in_dispute(dossier: Dossier, *golds: Gold) -> set[Item]:
    """The items on which no judge may be heard yet. Its word on a whole gives away that on the parts."""
    disputed = {item for gold in golds for item in gold.disputed}
    parts_of = wholes(dossier) if disputed else {}
    return disputed | {whole for whole, parts in parts_of.items() if not disputed.isdisjoint(parts)}


def open_mistakes(project: Project, *, split: bool) -> None:
    """Record that judges' mistakes are read from now on. This is the last moment to draw a test split."""
    with project.writing():
        if not mistakes_opened(project):
            settings.save(project, test_split=_draw(project) if split else [])


def _draw(project: Project) -> list[int]:
    """Half of the labelled cases, and half of the others."""
    labelled = judges.labelled_cases(project, list(tasks.load(project)))
    others = {case.key for case in cases.load(project)} - labelled
    return sorted(key for keys in (labelled, others) for key in random.sample(list(keys), len(keys) // 2))


def with_whole(task: str) -> set[str]:
    return {task, _WHOLE_OF.get(task, task)}


def kin(task: str) -> list[str]:
    return [task, _KIN.get(task, task)]


def readable_cases(project: Project, task: str) -> list[int] | None:
    """The cases that a version written now may be tuned on, or None while no mistake has been opened."""
    if not mistakes_opened(project):
        return None
    return sorted(judges.labelled_cases(project, kin(task)) - hidden_cases(project))


def quoted_in_guideline(project: Project, task: str) -> list[int]:
    quoted: list[int] = settings.get(project, f"guideline_cases {task}", [])
    return quoted


def quote_in_guideline(project: Project, task: str, case: int) -> None:
    """Record that a guideline now quotes this case, since judges' prompts are built from guidelines."""
    with project.writing():
        quoted = sorted({case, *quoted_in_guideline(project, task)})
        settings.save(project, **{f"guideline_cases {task}": quoted})
