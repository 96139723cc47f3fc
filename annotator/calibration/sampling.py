"""The corrected pass rate of a run that only a judge has seen in full.

It holds only for a random sample of that run, so the sample is drawn here, and it is never drawn again.
"""

import random
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from annotator.calibration.reporting import Report, report
from annotator.calibration.values import CaseValues
from annotator.errors import Refused
from annotator.language import _
from annotator.model.items import items_of
from annotator.model.records import Dossier, Item, Rater, Run
from annotator.model.tasks import EVIDENCE_LEVELS, Task
from annotator.stats.correction import MIN_SAMPLE, corrected_rate
from annotator.stats.intervals import Estimate, Rate, rate
from annotator.store import Project, cases, settings

USUAL_SIZE = 30


class Sample(NamedTuple):
    order: list[int]  # every case that the run had answered, shuffled once
    size: int  # the first so many are the sample
    tuned_before: dict[str, list[int]]  # by task, the judges whose tuning the draw could not sway

    @property
    def cases(self) -> list[int]:
        return self.order[: self.size]


class Correction(NamedTuple):
    judge: Rater
    task: Task
    judged: int  # the cases that the judge has seen; all figures speak of these alone
    raw: Rate
    waiting: list[int]  # cases of the sample that still lack gold
    tuned: bool  # on cases of the sample, after it was drawn
    people: Estimate | None = None  # from the sample alone
    corrected: Estimate | None = None


def load(project: Project, run: Run) -> Sample | None:
    stored = settings.get(project, f"sample {run.key}", None)
    return stored and Sample(*stored)


def draw(project: Project, run: Run, size: int) -> Sample:
    """Draw a sample or enlarge it, and have its cases handed out first."""
    with project.writing():
        sample = load(project, run) or _shuffle(project, run)
        least, most = max(MIN_SAMPLE, sample.size), len(sample.order)
        if most < MIN_SAMPLE:
            raise Refused(_("A sample needs a run with at least %(least)d answers.", least=MIN_SAMPLE))
        if not least <= size <= most:
            raise Refused(_("Choose from %(least)d to %(most)d cases.", least=least, most=most))
        sample = sample._replace(size=size)
        settings.save(project, **{f"sample {run.key}": sample})
        cases.put_first(project, sample.cases)
    return sample


def answered(among: Iterable[Dossier], run: Run) -> list[int]:
    return [each.case.key for each in among if any(a.run == run and a.text is not None for a in each.answers)]


def _shuffle(project: Project, run: Run) -> Sample:
    found = report(project)
    keys = answered((case.whole for case in found.cases), run)
    tuned: dict[str, list[int]] = {}
    for judge, task in found.exclusions_by_judge:
        tuned.setdefault(task, []).append(judge)
    return Sample(random.sample(keys, len(keys)), 0, tuned)


def corrections(report: Report, sample: Sample | None) -> list[Correction]:
    """For each judge and each task about answers. The report must be narrowed to the sample's run."""
    found = (
        _correct(report, sample, judge, task)
        for task in report.tasks.values()
        for judge, spoken in report.judged_tasks.items()
        if task in spoken and task.level not in EVIDENCE_LEVELS
    )
    return [each for each in found if each.raw.total]


def _correct(report: Report, sample: Sample | None, judge: Rater, task: Task) -> Correction:
    population = set(sample.order) if sample else {case.key for case in report.cases}
    members = (case for case in report.cases if case.key in population)
    said = {case.key: case.in_run(case.judges.get(judge.key, {})) for case in members}
    spoken_to = (key for key, values in said.items() if any(item.task == task.name for item in values))
    seen = {key: _passed(task, said[key]) for key in spoken_to}
    raw = rate(*np.array(list(seen.values())).reshape(-1, 2).T)
    if sample is None:
        return Correction(judge, task, len(seen), raw, [], tuned=False)
    drawn = set(sample.cases)
    chosen = [case for case in report.cases if case.key in drawn and case.key in seen]
    waiting = [case.key for case in chosen if not _is_settled(case, task, said[case.key])]
    is_later = judge.key not in sample.tuned_before.get(task.name, [])
    tuned = is_later and not all(map(report.exclusions_for(task, judge).counts, drawn))
    found = Correction(judge, task, len(seen), raw, waiting, tuned)
    # The cases that are labelled first, or never disputed, are no random sample.
    if waiting or tuned or len(chosen) < MIN_SAMPLE:
        return found
    labelled = np.array([_passed(task, _gold(case)) for case in chosen], float)
    judged = np.array([seen[case.key] for case in chosen], float)
    rest = np.array([counts for key, counts in seen.items() if key not in drawn], float).reshape(-1, 2)
    by_people = corrected_rate(labelled, judged, rest[:0])
    return found._replace(people=by_people, corrected=corrected_rate(labelled, judged, rest))


def _passed(task: Task, values: Mapping[Item, str | None]) -> tuple[int, int]:
    given = [value for item, value in values.items() if value and item.task == task.name]
    return sum(map(task.passes, given)), len(given)


def _gold(case: CaseValues) -> dict[Item, str | None]:
    """Blind gold, and later gold only where there is no other."""
    return case.reviewed | {item: value for item, value in case.blind.items() if value}


def _is_settled(case: CaseValues, task: Task, judged: Iterable[Item]) -> bool:
    gold, dropped = _gold(case), case.blind_gold.not_factual | case.reviewed_gold.not_factual

    def applies(item: Item) -> bool:
        if task.name == "faithfulness" and item.answer:
            return any(claim.key not in dropped for claim in case.whole.answer(item.answer).claims)
        return item.claim not in dropped

    items = [*items_of(case.whole, task), *(item for item in judged if item.task == task.name)]
    asked = case.in_run(dict.fromkeys(items))
    return all(gold.get(item) or (item not in gold and not applies(item)) for item in asked)
