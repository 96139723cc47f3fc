"""Taking up a suggested threshold. It makes a new judge, tuned on the cases that the threshold came from."""

from collections.abc import Iterable

from annotator.errors import Refused
from annotator.language import _
from annotator.model import Label, Rater
from annotator.store import Project, labels, raters, settings
from annotator.store.raters import Threshold


def adopt(
    project: Project,
    judge: Rater,
    task: str,
    scores: list[Label],
    threshold: Threshold,
    tuned_on: Iterable[int],
) -> Rater:
    name = f"{judge.name} ({task} {'≤' if threshold.lower_is_better else '≥'} {threshold.value:g})"
    with project.writing():
        if raters.named(project, name):
            raise Refused(_("There is already a judge called “%(name)s”.", name=name))
        tuned = raters.ensure(project, name, "judge")
        raters.save_threshold(project, tuned, task, threshold)
        labels.add(project, (label._replace(rater=tuned.key, value=None) for label in scores))
        settings.save(project, tuned_thresholds=[*_stored(project), (tuned.key, sorted(tuned_on))])
    return tuned


def tuned_cases(project: Project) -> dict[int, frozenset[int]]:
    """By judge."""
    return {judge: frozenset(cases) for judge, cases in _stored(project)}


def _stored(project: Project) -> list[tuple[int, list[int]]]:
    return settings.get(project, "tuned_thresholds", [])
