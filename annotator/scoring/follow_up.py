"""Putting what a run brought to light before the experts."""

from msgspec.structs import replace

from annotator.model.records import Answer, Case, Run
from annotator.scoring import usage
from annotator.scoring.scorecard import Scorecard
from annotator.store import Project, cases, dossiers

DISLIKED = "disliked"  # the slice that such cases join


def label_unjudged_first(project: Project, card: Scorecard) -> int:
    """The import has pooled a run's results. This hands out the cases with unjudged ones before others."""
    with project.writing():
        cases.put_first(project, card.unjudged)
    return len(card.unjudged)


def is_new_complaint(case: Case, answer: Answer) -> bool:
    said = usage.signals(answer.trace.get("feedback"))
    return said.get("thumbs_down", False) and DISLIKED not in case.slices


def adopt_disliked(project: Project, run: Run) -> int:
    """Make the questions whose answers got a thumbs-down failure cases, to be labelled first."""
    with project.writing():
        disliked = [
            dossier.case
            for dossier in dossiers.load(project, runs=[run.key])
            if any(a.run == run and is_new_complaint(dossier.case, a) for a in dossier.answers)
        ]
        cases.save(project, map(_as_failure, disliked))
        cases.put_first(project, (case.key for case in disliked))
    return len(disliked)


def _as_failure(case: Case) -> Case:
    source = "failure" if case.source in (None, "log") else case.source
    return replace(case, slices=[*case.slices, DISLIKED], source=source)
