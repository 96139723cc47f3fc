"""One case's scores: as they are shown, by people alone, and by the judge alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from annotator.language import _, translate
from annotator.metrics.catalog import Name, parse
from annotator.metrics.formulas import measure
from annotator.metrics.gaps import Gap, GapReason, MetricValue
from annotator.metrics.graded_answer import GradedAnswer, Granularity
from annotator.model.records import Case, Rater
from annotator.scoring import diagnosis
from annotator.scoring.diagnosis import Finding

# The metrics whose gaps say why a layer is not measured.
_GROUPS_OF_LAYER = {
    "permissions": ("citations",),
    "retrieval": ("retrieval",),
    "context": ("retrieval",),
    "corpus": ("retrieval", "answer"),
    "generation": ("answer",),
    "citation": ("citations",),
}


class Method(NamedTuple):
    """How every case of a run is scored."""

    k: int
    level: Granularity
    judges: Mapping[str, Rater]  # by the task in which each stands in for people
    labelled_tasks: Collection[str]  # by people or by those judges, anywhere in the run
    hidden: set[int]  # the cases on which a judge's labels may be shown only in totals


@dataclass
class CaseScore:
    graded: GradedAnswer  # by people, and by the judge where they have given no label
    method: Method
    of_trace: Mapping[str, float | Gap]

    @property
    def case(self) -> Case:
        return self.graded.dossier.case

    @cached_property
    def measurements(self) -> dict[str, float | Gap]:
        found = {**measure(self.graded, self.method.k, self.method.level), **self.of_trace}
        if self.graded.logged.answers:
            found["empty_answer"] = float(self.graded.is_blank)
        return found

    @property
    def metrics(self) -> dict[str, float]:
        return {name: value for name, value in self.measurements.items() if not isinstance(value, Gap)}

    @property
    def gaps(self) -> dict[str, Gap]:
        return {name: value for name, value in self.measurements.items() if isinstance(value, Gap)}

    def get(self, name: str) -> MetricValue:
        """A stage's metric, such as `context/recall@5`, shares the gap of the final ranking's."""
        found = self.measurements.get(name)
        return self.measurements.get(name.partition("/")[2]) if found is None and "/" in name else found

    def judged_tasks(self, name: Name) -> set[str]:
        return self.graded.judged_behind(name, self.method.level)

    @cached_property
    def findings(self) -> list[Finding]:
        return diagnosis.diagnose(self.graded)

    @cached_property
    def not_measured(self) -> list[str]:
        return diagnosis.not_measured(self.graded, self.gaps, self.findings, self.method.labelled_tasks)

    def explain(self, reason: GapReason) -> str:
        """The reason in words. A quote that is found nowhere is named."""
        if reason is GapReason.QUOTE_NOT_FOUND:
            return _(
                "no known passage holds “%(quote)s”", quote=next(iter(self.graded.lost_points.values())).text
            )
        return translate(reason.value)

    def is_seen_in(self, layer: str) -> bool:
        """Whether labels measure any of the layer, though perhaps not all of it."""
        metrics = (parse(name).metric for name in self.metrics)
        return layer not in self.not_measured or any(
            metric.tasks and metric.group in _GROUPS_OF_LAYER[layer] for metric in metrics
        )

    def why_not_measured(self, layer: str) -> GapReason:
        groups = _GROUPS_OF_LAYER[layer]
        reasons = {gap.reason for name, gap in self.gaps.items() if parse(name).metric.group in groups}
        return next((reason for reason in GapReason if reason in reasons), GapReason.UNLABELLED)

    @cached_property
    def without_judge(self) -> "CaseScore":
        return replace(self, graded=replace(self.graded, by_judge={}))

    @cached_property
    def _without_people(self) -> "CaseScore":
        return replace(self, graded=replace(self.graded, judge_only=self.method.judges))

    @property
    def by_people(self) -> "CaseScore":
        return self.without_judge if self.graded.judged else self

    @property
    def by_judge(self) -> "CaseScore":
        """With people's labels set aside in the tasks that a judge stands in for."""
        return self._without_people if self.graded.gold.labels and self.method.judges else self

    @property
    def is_hidden(self) -> bool:
        return self.case.key in self.method.hidden and bool(self.graded.judged)

    @property
    def visible(self) -> "CaseScore":
        """What may be shown of this one case."""
        return self.by_people if self.is_hidden else self

    def as_json(self) -> dict[str, Any]:
        shown = self.visible
        return {
            "case_id": self.case.id,
            "slices": self.case.slices,
            "metrics": shown.metrics,
            "diagnosis": [finding.name for finding in shown.findings],
            "not_measured": shown.not_measured,
            "left_out": {name: gap.reason.key for name, gap in shown.gaps.items()},
            "judged_tasks": sorted(shown.graded.judged),
            "hidden": self.is_hidden,
        }
