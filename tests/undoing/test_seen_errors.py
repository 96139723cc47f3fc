import pytest

from annotator import calibration
from annotator.api import Annotator
from annotator.blindness import test_split
from annotator.store import dossiers
from tests.experts import trace

CASES = [f"c{n}" for n in range(40)]
WRONG, RIGHT = CASES[:10], CASES[10:]


def labels(ids, value=None):
    return [
        {"case_id": id, "task": "correctness", "label": value or ("correct", "wrong")[CASES.index(id) % 2]}
        for id in ids
    ]


def counted(project):
    """How many items the judge's verdict rests on."""
    return sum(row.items for row in calibration.report(project).judges if row.slice is None)


@pytest.fixture
def api(project):
    """The judge's errors all lie in import 3."""
    api = Annotator(project)
    api.add_run(map(trace, CASES), name="v1")
    api.add_labels(labels(RIGHT), role="human", rater="ann")
    api.add_labels(labels(WRONG), role="human", rater="bob")
    api.add_labels(labels(WRONG, "correct") + labels(RIGHT), role="judge", rater="j")
    test_split.decide(project, draw=False)
    return api


def test_before_a_judge_was_seen_an_undo_costs_nothing(project, api):
    api.undo(3)
    assert counted(project) == 30


@pytest.mark.parametrize("numbers", [[3], [4], [4, 3, 2, 1]])
def test_seen_errors_cannot_be_undone_out_of_a_verdict(project, api, annotator, numbers):
    annotator("export", "labels")
    assert "Errors of j" in str(api.undo(numbers[0], dry_run=True))
    assert counted(project) == 40
    for number in numbers:
        api.undo(number)
    api.add_run(map(trace, CASES), name="v1")
    api.add_labels(labels(RIGHT), role="human", rater="ann")
    api.add_labels(labels(RIGHT), role="judge", rater="j")
    assert counted(project) == 0


def test_an_undo_that_takes_no_error_away_leaves_the_verdict(project, api, annotator):
    annotator("export", "labels")
    api.add_labels(labels(CASES, "correct"), role="human", rater="really a judge")
    api.undo()
    assert counted(project) == 40


def test_who_saw_a_judge_is_not_blind_after_importing_again(project, api, annotator, sign_in):
    sign_in("lead", lead=True)
    annotator("export", "labels")
    for _ in range(4):
        api.undo()
    api.add_run(map(trace, CASES), name="again")
    api.add_labels(labels(CASES), role="human", rater="lead")
    assert {label.blind for dossier in dossiers.load(project) for label in dossier.labels} == {False}
