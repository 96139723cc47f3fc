"""What the demo promises a visitor: every page has something to show, and there is work left to do."""

import json
from collections import Counter

import pytest

from annotator.demo import CASE_TO_MERGE, FOLDER, JUDGES, RATERS, RUNS, populate
from annotator.model.gold import final_gold
from annotator.model.items import items_of
from annotator.model.key_points import rival_lists, working_list
from annotator.model.tasks import BUILT_IN
from annotator.scoring.diagnosis import DIAGNOSES
from annotator.store import Project, dossiers, raters, tasks
from tests.stored import judged_dossiers


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each case's dossier and gold, by its id."""
    project = Project(tmp_path_factory.mktemp("demo") / "demo.db", create=True)
    populate(project)
    known = tasks.load(project)
    yield {each.case.id: (each, final_gold(each, known)) for each in judged_dossiers(project)}
    project.close()


def test_pages_say_that_the_data_is_invented(demo, lead):
    page = lead.read("/overview")
    assert "Quillmere" in page
    assert "invented" in page
    assert "model-labelled" in page


def test_the_files_import_by_hand(annotator, project, cases):
    annotator("import", "corpus", FOLDER / "corpus.jsonl")
    annotator("import", "cases", FOLDER / "cases.jsonl")
    for run in RUNS:
        annotator("import", "run", FOLDER / f"run-{run}.jsonl", "--name", run)
    for rater in RATERS:
        annotator("import", "labels", FOLDER / f"labels-{rater}.jsonl", "--as", "human")
    for judge in JUDGES:
        annotator("import", "labels", FOLDER / f"judge-{judge}.jsonl", "--as", "judge")

    by_hand = {each.case.id: final_gold(each, BUILT_IN).values for each in dossiers.load(project)}
    assert by_hand == {id: gold.values for id, (_, gold) in cases.items()}


def test_each_hard_kind_of_question_has_several_cases(cases):
    counts = Counter(name for dossier, _ in cases.values() for name in dossier.case.slices)
    kinds = [
        "exact-identifier",
        "date-sensitive",
        "multi-hop",
        "no-answer",
        "permission",
        "table",
        "negation",
    ]
    assert min(counts[kind] for kind in [*kinds, "chinese"]) >= 4


def test_every_chunk_has_text_and_every_claim_and_quote_its_place(cases):
    for dossier, _ in cases.values():
        assert all(chunk.text and chunk.title for chunk in dossier.chunks.values())
        assert [answer.run.name for answer in dossier.answers] == list(RUNS)
        for answer in dossier.answers:
            assert all(answer.text[claim.start : claim.end] == claim.text for claim in answer.claims)
        points = [point for listed in dossier.point_lists for point in listed.points]
        for quote in (quote for point in points for quote in point.evidence):
            assert dossier.chunks[quote.chunk].text[quote.start : quote.end] == quote.text


def test_eight_cases_are_left_to_label_the_first_among_them(cases):
    untouched = [id for id, (_, gold) in cases.items() if not gold.values]
    assert len(untouched) == 8
    assert untouched[0] == next(iter(cases))


@pytest.mark.parametrize("task", ["relevance", "support", "citation", "coverage", "correctness"])
def test_the_other_cases_are_labelled_in_full(cases, task):
    for dossier, gold in cases.values():
        if gold.values:
            assert set(items_of(dossier, BUILT_IN[task])) <= gold.labels.keys()


def test_a_few_disputes_are_left_to_settle(cases):
    disputed = Counter(item.task for _, gold in cases.values() for item in gold.disputed)
    assert disputed == {"relevance": 2, "support": 1, "correctness": 3}


def test_two_raters_key_points_are_left_to_merge(demo):
    (dossier,) = filter(rival_lists, dossiers.load(demo))
    people = raters.load(demo)
    authors = [people[listed.rater].name for listed in (working_list(dossier), *rival_lists(dossier))]
    assert (dossier.case.id, authors) == (CASE_TO_MERGE, list(RATERS))


def test_the_judges_earn_all_three_verdicts_and_each_kind_of_rule(demo, annotator, lead):
    rows = json.loads(annotator("calibrate", "--json").stdout)["judges"]
    verdict = {(row["judge"], row["task"], row["slice"]): row["verdict"] for row in rows}
    assert set(verdict.values()) == {"trusted", "needs_review", "not_enough_data"}
    # Sound on the whole, but it takes replaced policies for evidence.
    assert verdict["rubric-v1", "relevance", None] == "trusted"
    assert verdict["rubric-v1", "relevance", "date-sensitive"] == "needs_review"
    assert any(row["no_verdict"] for row in rows)
    page = lead.read("/calibration/")
    for rule in (
        "100% Everything",
        "Everything outside multi-hop",
        "says “Missing”",
        "it scores 0.8",
        "Nothing",
    ):
        assert rule in page


def diagnoses(annotator, run):
    scored = json.loads(annotator("score", run, "--json").stdout)["cases"]
    return {case["case_id"]: set(case["diagnosis"]) for case in scored}


def test_the_runs_show_every_diagnosis(demo, annotator):
    shown = set().union(*(found for run in RUNS for found in diagnoses(annotator, run).values()))
    assert shown == set(DIAGNOSES) - {"unsupported_claims"}  # that one is for ungraded evidence


def test_the_second_run_mends_much_and_breaks_a_little(demo, annotator):
    before, after = ({id for id, found in diagnoses(annotator, run).items() if found} for run in RUNS)
    assert len(before - after) >= 15
    assert after - before == {
        "sick-note",
        "cost-centre-4410",
        "sabbatical",
        "production-access",
        "hotel-laundry",
    }
