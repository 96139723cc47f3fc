"""Which judge stands in for people on a run, and what calibration knows of it.

By default a judge stands in on a task that people have not labelled in the run, or that a check is for.
A judge that is asked for by name fills in every gap.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from annotator import calibration
from annotator.errors import Refused
from annotator.judging import BASELINE
from annotator.language import _
from annotator.metrics.catalog import METRICS
from annotator.model.gold import judge_values
from annotator.model.items import related_tasks, with_whole
from annotator.model.records import Dossier, Item, Rater, Run
from annotator.model.tasks import NOT_FACTUAL
from annotator.stats.verdict import Verdict
from annotator.store import Project, checks, panels, raters, run_contents, tasks

NO_JUDGE = "none"
_SCORED_TASKS = {task for metric in METRICS.values() for task in metric.tasks}


class JudgeChoice:
    def __init__(self, project: Project, name: str | None) -> None:
        self._project, self._people_only = project, name == NO_JUDGE
        self._tasks, self._raters = tasks.load(project), raters.load(project)
        self._thresholds = raters.thresholds(project)
        self._named = self.named(name) if name and name != NO_JUDGE else None
        self.verdict = cache(self._verdict)
        self.labelled_by_people = cache(self._labelled_by_people)
        self._offered = cache(self._judges_of)

    def named(self, name: str) -> Rater:
        judge = raters.named(self._project, name)
        if judge is None or judge.kind != "judge":
            known = ", ".join(rater.name for rater in self._raters.values() if rater.kind == "judge") or "—"
            raise Refused(
                _("There is no judge “%(name)s”. The judges are: %(known)s.", name=name, known=known)
            )
        return judge

    def for_runs(self, runs: Sequence[Run]) -> dict[str, Rater]:
        """By task. Runs that are compared get the same judge."""
        if self._people_only:
            return {}
        wanted = {task for run in runs for task in self._offered(run) if self._stands_in(run, task)}
        return {
            task: self._best(task, [self._offered(run).get(task, Counter()) for run in runs])
            for task in sorted(wanted & _SCORED_TASKS)
        }

    def passes_over_baseline(self, run: Run) -> bool:
        """Whether only the baseline has judged the run. It stands in only when it is named."""
        counts = run_contents.labelled_by_judges(self._project, run).values()
        names = {self._raters[judge].name for by_judge in counts for judge in by_judge}
        return names == {BASELINE} and not self._named and not self._people_only

    def labels(self, dossier: Dossier, judges: Mapping[str, Rater]) -> dict[Item, str | None]:
        """What each of these judges says on its task. None is an item on which it gave no label."""
        keys = {judge.key for judge in judges.values()}
        theirs = [label for label in dossier.judged if label.rater in keys]
        if not theirs:
            return {}
        found = judge_values(replace(dossier, judged=theirs), self._thresholds)
        for label in {(label.rater, label.item): label for label in theirs}.values():
            if label.value == NOT_FACTUAL and label.item in found.get(label.rater, ()):
                found[label.rater][label.item] = NOT_FACTUAL
        return {
            item: value
            for key, values in found.items()
            for item, value in values.items()
            if item.task in judges and judges[item.task].key == key
        }

    @cached_property
    def report(self) -> calibration.Report:
        return calibration.report(self._project)

    def _labelled_by_people(self, run: Run) -> set[str]:
        labelled = run_contents.labelled_by_people(self._project, run)
        return {whole for task in labelled for whole in with_whole(task)}

    def _stands_in(self, run: Run, task: str) -> bool:
        if self._named or task not in self.labelled_by_people(run):
            return True
        drawn = checks.of_run(self._project, run.key)
        return any(not check.tasks or set(check.tasks) & set(related_tasks(task)) for check in drawn)

    def _judges_of(self, run: Run) -> dict[str, Counter[int]]:
        """By task, the judges that may stand in, with the number of cases that each has labelled."""
        found: dict[str, Counter[int]] = {}
        members_of = panels.load(self._project)
        for task, counts in run_contents.labelled_by_judges(self._project, run).items():
            counts.update(
                {panel: min(counts[m.key] for m in members) for panel, members in members_of.items()}
            )
            allowed = Counter(
                {key: count for key, count in counts.items() if count and self._may_stand_in(key)}
            )
            for name in with_whole(task) if allowed else ():
                found[name] = found.get(name, Counter()) | allowed
        return found

    def _may_stand_in(self, judge: int) -> bool:
        return judge == self._named.key if self._named else self._raters[judge].name != BASELINE

    def _best(self, task: str, by_run: list[Counter[int]]) -> Rater:
        """The best calibrated of those that labelled much of every run. Without gold, the newest."""
        least = {judge: min(counts[judge] for counts in by_run) for judge in set[int]().union(*by_run)}
        return self._best_calibrated(
            task, [judge for judge in least if 2 * least[judge] >= max(least.values())]
        )

    def _best_calibrated(self, task: str, judges: Collection[int]) -> Rater:
        ranked = self.report.ranking(self._tasks[task]) if len(judges) > 1 else []
        return next((row.judge for row in ranked if row.judge.key in judges), self._raters[max(judges)])

    def _verdict(self, judge: Rater, task: str, slice: str | None) -> Verdict:
        if self._tasks[task] not in self.report.judged_tasks.get(judge, []):
            return "not_enough_data"
        return self.report.row(judge, self._tasks[task], slice).verdict
