import random
import re

from annotator.calibration import sampling
from annotator.store import runs

TRUTH = "CCWCW" * 40  # 60% pass


def drawn(project):
    return sampling.load(project, runs.named(project, "v1")).cases


def only(keys):
    return "".join(letter if case + 1 in keys else "." for case, letter in enumerate(TRUTH))


def test_the_rate_is_corrected_once_the_whole_sample_has_gold(study, lead, project):
    random.seed(0)
    study.answers(200)
    study.say("judge", "CCWCC" * 40)
    study.say("ann", only(range(1, 21)))
    page = lead.read("/calibration/sample")
    assert "80% 160 of 200 Draw a sample first" in page
    lead.post("/calibration/sample", data={"size": 80})
    last = max(drawn(project))
    study.say("ann", only(set(drawn(project)) - {last}))
    page = lead.read("/calibration/sample")
    assert "1 case of the sample still needs gold" in page and f"Question {last - 1}?" in page
    study.say("ann", only({last}))
    found = re.search(r"160 of 200 (\d+)% \((\d+)% to (\d+)%\)", lead.read("/calibration/sample"))
    assert int(found[2]) < 60 < int(found[3]) < 80


def test_claims_that_are_not_factual_hold_nothing_up(study, lead):
    study.answers(10, claims=2)
    for name, second in {"ann": "not_factual", "judge": "unsupported"}.items():
        claims = [
            (case, claim, label) for case in range(10) for claim, label in ((1, "supported"), (2, second))
        ]
        study.rows(
            name,
            [{"case_id": f"c{c}", "claim": n, "label": label} for c, n, label in claims],
            "--task",
            "support",
        )
    lead.post("/calibration/sample", data={"size": 10})
    assert re.search(
        r"would pass about 100% \(.*?\), where judge passes 50%", lead.read("/calibration/sample")
    )


def test_a_sample_only_grows(study, lead, project):
    study.answers(40)
    assert [lead.post("/calibration/sample", data={"size": size}).status_code for size in (9, 41, "x")] == [
        422
    ] * 3
    lead.post("/calibration/sample", data={"size": 20})
    first = drawn(project)
    assert lead.post("/calibration/sample", data={"size": 10}).status_code == 422
    lead.post("/calibration/sample", data={"size": 30})
    assert drawn(project)[:20] == first and len(set(drawn(project))) == 30


def test_the_sample_is_handed_out_first(study, lead, project, sign_in):
    study.answers(60)
    lead.post("/calibration/sample", data={"size": 10})
    assert f"Question {min(drawn(project)) - 1}?" in sign_in("ann").read("/label/")


def test_each_rate_opens_its_items(study, lead, project, opened):
    study.answers(20)
    study.say("judge", "CCCW" * 5)
    lead.post("/calibration/sample", data={"size": 10})
    study.say("ann", only(drawn(project)))
    study.open_mistakes()
    counts = [re.search(r"\((\d+)\)", page)[1] for page in opened("/calibration/sample")]
    assert counts == ["15", "20", "10", "10"]


def test_a_threshold_that_is_tuned_on_the_sample_is_not_corrected_by_it(study, lead, annotator):
    study.answers(10)
    study.score("judge", [1, 1, 0, 1, 0] * 2)
    lead.post("/calibration/sample", data={"size": 10})
    study.say("ann", TRUTH[:10])
    study.open_mistakes()
    lead.read("/calibration/threshold")
    annotator("import", "threshold", "judge", 0.5, "--higher-is-better")
    assert "tuned on the sample" in lead.read("/calibration/sample")
