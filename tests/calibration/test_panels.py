import pytest

from annotator.judging import versions
from annotator.model.panels import combine
from annotator.model.records import Item, Label
from annotator.model.tasks import BUILT_IN
from annotator.store import labels, tasks


@pytest.mark.parametrize(
    ("values", "value", "score"),
    [
        (["correct", "correct", "partial"], "correct", 5 / 3),
        (["correct", "partial"], "partial", 1.5),
        (["correct", "pass", "wrong"], "fail", 4 / 3),
        (["correct", None], None, None),
        (["correct", "unsure"], None, None),
    ],
)
def test_a_panel_gives_the_mean_grade(values, value, score):
    assert combine(BUILT_IN["correctness"], values)[:2] == (value, pytest.approx(score))


@pytest.fixture
def three(study):
    """Each judge is wrong on another third of the cases."""
    study.answers(60)
    gold = "WC" * 30
    study.say("ann", gold)
    for number, name in enumerate("abc"):
        study.say(name, gold[: 20 * number] + "CW" * 10 + gold[20 * number + 20 :])
    return study


def test_a_panel_is_calibrated_and_compared_like_any_judge(three, lead):
    assert three.judge("c")["alone"]["share"] == 0
    three.say("a", "." * 59 + "?")
    assert "jury: It can take" in three.annotator("panel", "jury", "a", "b", "c").stdout
    row = three.judge("jury")
    assert (row["items"], row["no_verdict"], row["false_pass"]["errors"]) == (59, 1, 0)
    assert "jury passes fewer bad items" in lead.read("/calibration/compare")
    three.open_mistakes()
    page = lead.read(f"/calibration/items?judge={three.key('jury')}&task=correctness&kind=compared")
    assert "a (correct) b (wrong) c (wrong)" in page


def test_the_page_suggests_a_panel_and_makes_it(three, lead):
    assert "Together with a and b it could take" in lead.read("/calibration/")
    lead.post("/calibration/panel", data={"name": "jury", "member": ["a", "b", "c"]})
    assert "a panel of a, b and c" in lead.read("/calibration/")
    lead.post("/calibration/panel/remove", data={"name": "jury"})
    assert "jury" not in three.annotator("calibrate").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["jury", "a", "A"], "at least two"),
        (["jury", "a", "ann"], "Choose from: a, b, c"),
        (["a", "b", "c"], "is taken"),
        (["a", "--remove"], "no panel"),
    ],
)
def test_a_senseless_panel_is_refused(three, arguments, cause):
    assert cause in three.annotator("panel", *arguments, fails=True).stderr


def test_a_panel_is_tuned_wherever_a_member_is(three, project):
    three.open_mistakes(split=True)
    task = tasks.load(project)["correctness"]
    versions.save(
        project, versions.draft(project, "tuned", task, versions.Edit(model="m", prompt="Be strict."))
    )
    with project.writing():
        items = (Item("correctness", case, case) for case in range(1, 61))
        labels.add(project, [Label(item, three.key("tuned"), "correct", "judge") for item in items])
    three.annotator("panel", "jury", "a", "tuned")
    row = three.judge("jury")
    assert row["items"] == row["tuned"]["items"] == 30
