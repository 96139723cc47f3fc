"""The whole report: every judge against gold, and people among themselves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal

from annotator.blindness import totals
from annotator.blindness.tuning import Exclusions, exclusions_by_judge
from annotator.calibration import alone, limits, second_expert
from annotator.calibration.alone import Alone
from annotator.calibration.comparison import JudgeComparison, compare
from annotator.calibration.judge_agreement import JudgeRow, Tally, tally
from annotator.calibration.people_agreement import PeopleRow, Ratings, ratings
from annotator.calibration.second_expert import SecondExpert
from annotator.calibration.values import CaseValues, Scope
from annotator.formats.parsed import SHARE_TASKS
from annotator.judging import BASELINE
from annotator.judging.progress import brought, mixed_judges, model_changes
from annotator.model.panels import combine
from annotator.model.records import Rater, Threshold
from annotator.model.rules import NOTHING
from annotator.model.tasks import Task
from annotator.stats.intervals import MIN_CASES, Estimate, Rate
from annotator.store import Project, judges, panels, raters, tasks
from annotator.store.judge_files import Calibration

# What a judge is held against. Only `blind` gives a verdict: the other two flatter it.
Basis = Literal["blind", "reviewed", "tuned"]


def report(project: Project, scope: Scope | None = None, until: int | None = None) -> "Report":
    """`until` is a label's key. It gives the figures as they were before judges' later labels."""
    with project.reading():
        known, cuts, scope = tasks.load(project), raters.thresholds(project), scope or Scope()
        cases = [CaseValues(each, known, cuts, scope) for each in totals.for_verdicts(project, until)]
        known_panels, mixed = panels.load(project), mixed_judges(project)
        for key, members in known_panels.items():
            mixed |= {(key, task) for judge, task in mixed if judge in {member.key for member in members}}
        return Report(
            cases,
            known,
            raters.load(project),
            cuts,
            known_panels,
            {(version.rater, version.task): key for key, version in judges.load(project).items()},
            limits.kept(project),
            limits.load(project),
            exclusions_by_judge(project),
            model_changes(project),
            mixed,
            brought(project),
        )


@dataclass
class Report:
    cases: list[CaseValues]
    tasks: Mapping[str, Task]
    raters: Mapping[int, Rater]
    thresholds: Mapping[tuple[int, str], Threshold]
    panels: Mapping[int, Sequence[Rater]]
    versions: Mapping[tuple[int, str], int]  # by judge and task, for the judges that were made here
    kept_slices: list[limits.KeptSlice]
    limits: limits.Limits
    exclusions_by_judge: Mapping[tuple[int, str], Exclusions]
    model_changes: Mapping[tuple[int, str], str]  # a warning where a judge's server changed its model
    mixed_judges: set[tuple[int, str]]
    brought: Mapping[tuple[int, str], Calibration]  # what imported judges earned in other projects
    _tallies: dict[tuple[int, bool], dict[str, Tally]] = field(default_factory=dict)
    _alone: dict[tuple[int, str], Alone] = field(default_factory=dict)
    _by_slice: dict[tuple[int, str], dict[str, JudgeRow]] = field(default_factory=dict)

    @cached_property
    def slices(self) -> dict[str, set[int]]:
        members = defaultdict(set)
        for case in self.cases:
            for name in case.whole.case.slices:
                members[name].add(case.key)
        return dict(sorted(members.items()))

    @cached_property
    def judged_tasks(self) -> dict[Rater, list[Task]]:
        """Each judge that has said anything, oldest first, with the tasks that it spoke to."""
        names: dict[int, set[str]] = defaultdict(set)
        for judge, name in self.brought:
            names[judge].add(name)
        for case in self.cases:
            for judge, values in case.judges.items():
                names[judge] |= {item.task for item in values}.difference(SHARE_TASKS)
        return {
            self.raters[judge]: [task for task in self.tasks.values() if task.name in names[judge]]
            for judge in sorted(names)
            if names[judge]
        }

    def asked_tasks(self, judge: Rater) -> list[Task]:
        """The judge's tasks, without those whose values only follow from its labels on others."""
        return [task for task in self.judged_tasks.get(judge, []) if (judge.key, task.name) in self._asked]

    @cached_property
    def _asked(self) -> set[tuple[int, str]]:
        labelled = {(label.rater, label.item.task) for case in self.cases for label in case.whole.judged}
        return (
            labelled
            | (self.brought.keys() & self.versions.keys())
            | {key for key in self.brought if key[0] in self.panels}
        )

    def exclusions_for(self, task: Task, *judges: Rater) -> Exclusions:
        """The cases that shaped any of these judges."""
        found = [self.exclusions_by_judge.get((judge.key, task.name), Exclusions()) for judge in judges]
        left_out = frozenset[int]().union(*(each.left_out for each in found))
        return Exclusions(left_out, frozenset[int]().union(*(each.tuned_on for each in found)) - left_out)

    def cases_for(self, task: Task, slice: str | None, basis: Basis, *judges: Rater) -> list[CaseValues]:
        """The cases in the slice that count for all these judges or, for `tuned`, that one was tuned on."""
        chosen = self._keys_for(task, slice, basis, *judges)
        return [case for case in self.cases if case.key in chosen]

    def _keys_for(self, task: Task, slice: str | None, basis: Basis, *judges: Rater) -> set[int]:
        left_out, tuned_on = self.exclusions_for(task, *judges)
        keys = {case.key for case in self.cases} if slice is None else self.slices.get(slice, set())
        return keys & tuned_on if basis == "tuned" else keys - tuned_on - left_out

    def row(self, judge: Rater, task: Task, slice: str | None = None, basis: Basis = "blind") -> JudgeRow:
        key = judge.key, basis == "reviewed" and self.was_reviewed
        if key not in self._tallies:
            self._tallies[key] = tally(self.cases, judge.key, self.tasks, reviewed=key[1])
        counted = self._tallies[key][task.name].within(self._keys_for(task, slice, basis, judge))
        limit = limits.limit_for(self.limits, task.name, slice)
        row = JudgeRow(judge, task, slice, limit, counted, (judge.key, task.name) in self.mixed_judges)
        if basis == "blind":
            row.brought = self._brought_for(row)
        return row

    def _brought_for(self, row: JudgeRow) -> Calibration | None:
        """What the judge earned elsewhere holds until gold here says otherwise or a limit is stricter."""
        found = self.brought.get((row.judge.key, row.task.name))
        if not found or row.mixed or row.limit < found.limit or row.assessment.verdict != "not_enough_data":
            return None
        return None if row.slice and not self.row(row.judge, row.task).brought else found

    def asked_rows(self, judge: Rater) -> list[JudgeRow]:
        return [self.row(judge, task) for task in self.asked_tasks(judge)]

    def compared_cases(self, rows: Sequence[JudgeRow]) -> int:
        return len(
            {key for row in rows for key, place in row.tally.cases.items() if row.outcomes[place].any()}
        )

    def alone(self, judge: Rater, task: Task) -> Alone:
        """What the judge may do alone on the task."""
        if (judge.key, task.name) not in self._alone:
            self._alone[judge.key, task.name] = self._find_alone(self.row(judge, task))
        return self._alone[judge.key, task.name]

    def _find_alone(self, row: JudgeRow) -> Alone:
        judge, task, is_panel = row.judge, row.task, row.judge.key in self.panels
        labels = alone.labels_on_gold(self.cases_for(task, None, "blind", judge), task, judge)
        own = limits.for_task(self.limits, self.kept_slices, task.name)
        if row.brought:
            by_slice = self.slice_rows(judge, task).items()
            alarms = (name for name, each in by_slice if each.assessment.verdict == "needs_review")
            rule = alone.brought_rule(row.brought, own, alarms)
        elif row.mixed:
            rule = NOTHING
        elif threshold := self.thresholds.get((judge.key, task.name)):
            rule = alone.find_rule(task, labels, own, threshold.lower_is_better)
        else:
            rule = alone.find_rule(task, labels, own, False if is_panel else None)
        return alone.measure(task, rule, labels, is_panel=is_panel)

    def as_panel(self, members: Sequence[Rater], task: Task) -> Alone:
        """What these judges could do alone if they were a panel."""
        labels = []
        for each in alone.labels_on_gold(self.cases_for(task, None, "blind", *members), task, members[0]):
            values = [each.case.judges.get(member.key, {}).get(each.item) for member in members]
            labels.append(each._replace(label=combine(task, values)))
        rule = alone.find_rule(task, labels, limits.for_task(self.limits, self.kept_slices, task.name), False)
        return alone.measure(task, rule, labels, is_panel=True)

    def second_expert(self, row: JudgeRow) -> SecondExpert | None:
        cases = self.cases_for(row.task, row.slice, "blind", row.judge)
        return second_expert.measure(cases, row.task, row.judge, row.limit)

    def failed_requests(self, row: JudgeRow) -> int:
        """How many items with gold lack a label that asking again could bring."""
        return sum(
            item.task == row.task.name
            and label.value is None
            and label.score is None
            and bool(case.blind.get(item))
            for case in self.cases_for(row.task, row.slice, "blind", row.judge)
            for item, label in case.latest_labels.get(row.judge.key, {}).items()
        )

    def task_rows(self, judge: Rater) -> list[JudgeRow]:
        """Documents have no row while their gold only follows from passages."""
        rows = (self.row(judge, task) for task in self.judged_tasks.get(judge, []))
        return [row for row in rows if row.task.name != "doc_relevance" or self._docs_are_graded]

    @cached_property
    def _docs_are_graded(self) -> bool:
        """Without it, gold has no failing document, since it fails none for its passages alone."""
        return self.tasks["relevance"] not in chain(*self.judged_tasks.values()) or any(
            item.task == "doc_relevance" for case in self.cases for item in case.blind_gold.labels
        )

    def slice_rows(self, judge: Rater, task: Task) -> dict[str, JudgeRow]:
        """Worst first, and only the slices in which the judge met gold."""
        key = judge.key, task.name
        if key not in self._by_slice:
            rows = (self.row(judge, task, name) for name in self.slices)
            worst_first = sorted(rows, key=lambda row: (row.verdict != "needs_review", -row.worst_rate))
            self._by_slice[key] = {row.slice: row for row in worst_first if row.slice and row.outcomes.any()}
        return self._by_slice[key]

    def raises_alarm(self, row: JudgeRow) -> bool:
        """A slice can be too small for a verdict, and still so bad that the judge's rule leaves it out."""
        left_out = row.slice in self.alone(row.judge, row.task).except_slices
        return row.verdict == "needs_review" or (left_out and row.worst_rate > row.limit)

    def worst_slices(self, rows: Sequence[JudgeRow]) -> list[str]:
        """The slices that these rows have: first those that a rule leaves out, then by their alarms."""
        cells = [cell for row in rows for cell in self.slice_rows(row.judge, row.task).values()]
        left_out = {name for row in rows for name in self.alone(row.judge, row.task).except_slices}

        def trouble(name: str) -> tuple[bool, int, float]:
            own = [cell for cell in cells if cell.slice == name]
            return name in left_out, sum(map(self.raises_alarm, own)), sum(cell.worst_rate for cell in own)

        return sorted(dict.fromkeys(cell.slice for cell in cells if cell.slice), key=trouble, reverse=True)

    @cached_property
    def judges(self) -> list[JudgeRow]:
        return [
            row
            for judge, spoken in self.judged_tasks.items()
            for task in spoken
            for row in (self.row(judge, task), *self.slice_rows(judge, task).values())
        ]

    def ranking(self, task: Task, slice: str | None = None) -> list[JudgeRow]:
        """Best first: by verdict, by the share that it may take, then by the larger error rate."""

        def place(row: JudgeRow) -> tuple[bool, bool, float, float]:
            share = 0 if slice else self.alone(row.judge, task).share
            return row.verdict != "trusted", row.cases < MIN_CASES, -share, row.worst_rate

        rows = [self.row(judge, task, slice) for judge, spoken in self.judged_tasks.items() if task in spoken]
        return sorted(rows, key=place)

    @cached_property
    def was_reviewed(self) -> bool:
        return any(case.reviewed != case.blind for case in self.cases)

    def changed(self, row: JudgeRow) -> int:
        """How many of the row's gold labels review has altered."""
        cases = self.cases_for(row.task, row.slice, "blind", row.judge)
        return sum(item.task == row.task.name for case in cases for item in case.changed)

    def compare(
        self, first: Rater, second: Rater, task: Task, slice: str | None = None, basis: Basis = "blind"
    ) -> JudgeComparison:
        return compare(self.cases_for(task, slice, basis, first, second), task, first.key, second.key)

    def rival(self, judge: Rater) -> Rater | None:
        """The judge to compare this one with: the last before it that shares a task, or else the next."""

        def nearness(other: Rater) -> tuple[bool, bool, int]:
            return other != self.baseline, other.key < judge.key, -abs(other.key - judge.key)

        own = self.judged_tasks.get(judge, [])
        sharing = (other for other, spoken in self.judged_tasks.items() if any(t in own for t in spoken))
        return max((other for other in sharing if other != judge), key=nearness, default=None)

    @property
    def baseline(self) -> Rater | None:
        return next((judge for judge in self.judged_tasks if judge.name == BASELINE), None)

    def beats_baseline(self, row: JudgeRow) -> bool | None:
        """None where the baseline has not judged enough of the same cases."""
        floor = self.baseline
        if floor is None or floor == row.judge or row.task not in self.judged_tasks[floor]:
            return None
        found = self.compare(floor, row.judge, row.task, row.slice)
        return found.second_errs_less if found.cases >= MIN_CASES else None

    @cached_property
    def _ratings(self) -> dict[str, Ratings]:
        people = [rater for rater in self.raters.values() if rater.kind == "person"]
        return ratings(self.cases, people, self.tasks)

    @cached_property
    def people(self) -> dict[str, PeopleRow]:
        """By task, on all cases."""
        rows = (PeopleRow(self.tasks[name], None, rated) for name, rated in self._ratings.items())
        # A mark that one person left off is no label, so marks alone could only ever be seen to agree.
        return {row.task.name: row for row in rows if not row.task.mark or row.differing}

    def people_beside(self, row: JudgeRow) -> PeopleRow | None:
        """Agreement among people on the same task and slice, where any item has two labels."""
        found = self.people.get(row.task.name)
        if found and found.items and row.slice:
            found = PeopleRow(row.task, row.slice, found.ratings.within(self.slices[row.slice]))
        return found if found and found.items else None

    def people_by_slice(self, task: str) -> dict[str, PeopleRow]:
        if task not in self._ratings:
            return {}
        within = {name: self._ratings[task].within(members) for name, members in self.slices.items()}
        return {
            name: PeopleRow(self.tasks[task], name, rated)
            for name, rated in within.items()
            if rated.cases.size
        }

    def weak_slices(self, task: Task) -> list[PeopleRow]:
        """The slices in which people agree too little, the weakest first."""
        by_slice = self.people_by_slice(task.name).values() if task.name in self.people else ()
        return sorted(
            (row for row in by_slice if row.guideline_needs_work), key=lambda row: row.alpha.value or 0
        )

    @cached_property
    def annotators(self) -> list[PeopleRow]:
        return [
            row
            for task, whole in self.people.items()
            for row in (whole, *self.people_by_slice(task).values())
        ]

    def as_json(self) -> dict[str, list[dict[str, Any]]]:
        people = ({"task": row.task.name, "slice": row.slice, **row.figures()} for row in self.annotators)
        return {"annotators": _plain(list(people)), "judges": _plain(list(map(self._describe, self.judges)))}

    def _describe(self, row: JudgeRow) -> dict[str, Any]:
        def other(basis: Basis) -> dict[str, Any]:
            return self.row(row.judge, row.task, row.slice, basis).figures()

        needs, expert = row.assessment.needs, self.second_expert(row)
        after_review = {"changed": self.changed(row), **other("reviewed")} if self.was_reviewed else None
        return {
            "judge": row.judge.name,
            "task": row.task.name,
            "slice": row.slice,
            "verdict": row.verdict,
            "measured_elsewhere": row.brought and row.brought.measured,
            "limit": row.limit,
            "alone": None if row.slice else self.alone(row.judge, row.task).as_json(),
            **row.figures(),
            "second_expert": expert and expert.as_json(),
            "needs": needs and asdict(needs),
            "beats_baseline": self.beats_baseline(row),
            "after_review": after_review,
            "tuned": other("tuned") if self.exclusions_for(row.task, row.judge).tuned_on else None,
        }


def _plain(value: Any, name: str = "") -> Any:
    if isinstance(value, Rate) and name.startswith("false_"):
        bounds = {"lower_bound": value.lower_bound, "upper_bound": value.upper_bound}
        return value.as_json() | bounds | {"errors": round(value.events), "of": value.total}
    if isinstance(value, Estimate):
        return value.as_json()
    if isinstance(value, dict):
        return {key: _plain(each, key) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
