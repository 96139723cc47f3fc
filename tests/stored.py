"""Looking at what a project has stored, past all that the pages hold back."""

from annotator.blindness import totals
from annotator.store import dossiers, exposures, runs


def judged_dossiers(project, keys=None):
    """The cases with every run's answers and every judge's labels."""
    return totals.with_judges(project, dossiers.load(project, keys, runs=runs.load(project), whole_pool=True))


def has_seen(project, person, step):
    return any(
        each.step == step and each.viewer in (person, 0)
        for each in dossiers.one(project, step.case).exposures
    )


def hide(project, *cases):
    """Make these cases the test split."""
    with project.writing():
        exposures.save_test_split(project, cases)
