"""Which cases may speak for a judge.

One rule holds for prompts, thresholds and imported judges. One that arrives after any judge was seen beside
gold is tuned on the cases that were labelled then, outside the test split. Its verdict comes from the others.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from annotator.blindness import test_split
from annotator.model.items import related_tasks, with_whole
from annotator.model.records import Label, Rater, Threshold
from annotator.store import Project, exposures, former_exposures, judges, panels, raters, tasks


class Exclusions(NamedTuple):
    """The cases that do not count toward one judge's verdict on one task."""

    left_out: frozenset[int] = frozenset()  # its prompt quotes them, or its labels picked them
    tuned_on: frozenset[int] = frozenset()  # their figures are shown apart, marked as tuned

    def counts(self, case: int) -> bool:
        return case not in self.left_out and case not in self.tuned_on


def exclusions_by_judge(project: Project) -> defaultdict[tuple[int, str], Exclusions]:
    """By judge and task. A panel is tuned wherever one of its members is."""
    rows = judges.exclusions(project)
    rows += [(judge, task, [], cases) for judge, task, cases in raters.tuning_of_thresholds(project) if cases]
    rows += [(judge, task, [], cases) for (judge, task), cases in former_exposures.tuning(project).items()]
    for judge, cases in exposures.picked_by_judges(project).items():
        rows += [(judge, task, cases, None) for task in tasks.load(project)]
    for panel, members in panels.load(project).items():
        rows += [(panel, *row[1:]) for row in rows if row[0] in {member.key for member in members}]

    found: defaultdict[tuple[int, str], Exclusions] = defaultdict(Exclusions)
    for judge, task, quoted, tuned_on in rows:
        for name in with_whole(task):
            known = found[judge, name]
            left_out = known.left_out.union(quoted)
            found[judge, name] = Exclusions(left_out, known.tuned_on.union(tuned_on or ()) - left_out)
    return found


def readable_cases(project: Project, task: str) -> list[int] | None:
    """The cases that a prompt or threshold set now is tuned on, or None while no mistake has been seen."""
    if not test_split.is_decided(project):
        return None
    return sorted(judges.labelled_cases(project, related_tasks(task)) - test_split.hidden_cases(project))


def quoted_cases(project: Project) -> set[int]:
    """The cases that guidelines quote. Judges' prompts are built from guidelines."""
    return exposures.cases_quoted_in_guidelines(project)


def set_threshold(project: Project, judge: Rater, task: str, threshold: Threshold) -> None:
    raters.save_threshold(project, judge.key, task, threshold, readable_cases(project, task) or [])


def note_imported(project: Project, new: Iterable[Label]) -> None:
    """A judge that is new on a task may have been tuned elsewhere. Call this before storing its labels."""
    if not test_split.is_decided(project):
        return
    for judge, task in {(label.rater, label.item.task) for label in new if label.origin == "judge"}:
        if task not in panels.tasks_of(project, rater := raters.load(project)[judge]):
            digests = former_exposures.case_digests(project, readable_cases(project, task) or [])
            former_exposures.add_tuning(project, rater.name, task, digests.values())
