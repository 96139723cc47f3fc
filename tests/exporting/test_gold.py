import json
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from annotator import api
from annotator.formats.gold import SCHEMA
from annotator.model.gold import blind_gold
from annotator.model.records import Ruling
from annotator.model.tasks import BUILT_IN
from annotator.store import Project, dossiers, labels, raters, tasks

EXAMPLE = Path(__file__).parents[2] / "exports" / "example.jsonl"
VALIDATOR = Draft202012Validator(json.loads(SCHEMA.read_bytes()))
RUN = {
    "case_id": "q 1",
    "question": "=年假有几天？",
    "answer": "Hello. Ten days [1].",
    "retrieved": [
        {"id": "c 1", "doc_id": "d", "text": "𠮷 Ten days.\u2028Paid."},
        {"id": "c2", "text": "Lunch."},
    ],
}


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def label(load, rater, *rows):
    load("labels", [{"case_id": "q 1", **row} for row in rows], "--as", "human", "--rater", rater)


def comes_back_the_same(annotator):
    annotator("export", "gold")
    annotator("import", "cases", "exports/gold.jsonl", "--db", "other.db")
    annotator("export", "gold", "-o", "again.jsonl", "--db", "other.db")
    for line in lines_of("again.jsonl"):
        VALIDATOR.validate(line)
    return Path("again.jsonl").read_bytes() == Path("exports/gold.jsonl").read_bytes() != b""


def test_gold_imports_back_to_the_same_bytes(demo, annotator):
    assert comes_back_the_same(annotator)
    assert Path("exports/gold.schema.json").read_text() == annotator("export", "schema").stdout
    assert "Nothing new" in annotator("import", "cases", "exports/gold.jsonl", "--db", "other.db").stderr
    annotator("import", "cases", "exports/gold.jsonl")
    assert annotator("export", "gold", "-o", "-").stdout_bytes == Path("again.jsonl").read_bytes()


def test_the_example_is_valid_gold(annotator):
    annotator("import", "cases", EXAMPLE)
    assert comes_back_the_same(annotator)
    assert lines_of("again.jsonl") == lines_of(EXAMPLE)


def test_what_is_left_out_and_why(load, annotator):
    load(
        "cases",
        [
            {"id": "refuse", "question": "A?", "should_refuse": "是"},
            {"id": "unbegun", "question": "B?"},
            {"id": "split", "question": "C?"},
        ],
    )
    for name in ("v1", "v2"):
        load("run", [RUN], "--name", name)
    for rater, value, grade in (("a", "yes", "correct"), ("b", "no", "wrong")):
        answers = [
            {"task": "correctness", "run": "v1", "label": "correct"},
            {"task": "correctness", "run": "v2", "label": grade},
        ]
        label(load, rater, {"case_id": "split", "task": "answerable", "label": value}, *answers)
    notes = annotator("export", "gold").stderr
    first, second = lines_of("exports/gold.jsonl")
    assert ([a["run"] for a in first["answers"]], first["answers"][0]["labelled_by"]) == (["v1"], ["a", "b"])
    assert (second["id"], second["should_refuse"]) == ("refuse", True)
    assert "no gold yet: unbegun" in notes and "disputed: split" in notes and "disputed: q 1 (v2)" in notes
    assert "年假" in Path("exports/gold.jsonl").read_text(encoding="utf-8")


def test_own_tasks_quotes_and_synthetic_cases_come_back(load, annotator):
    annotator("task", "add", "tone", "--level", "answer", "--scale", "1,2,3", "--pass", "2")
    load("run", [RUN], "--name", "v1")
    load(
        "cases",
        [
            {
                "id": "q 1",
                "question": RUN["question"],
                "key_points": [{"text": "十天", "evidence": ["Ten days"]}],
            }
        ],
    )
    load("cases", [{"id": "q 1", "question": RUN["question"], "source": "synthetic"}])
    label(
        load,
        "a",
        {"task": "tone", "label": 3},
        {"task": "support", "claim": 1, "label": "not_factual"},
        {"task": "support", "claim": 2, "label": "supported"},
    )
    assert comes_back_the_same(annotator)
    (line,) = lines_of("again.jsonl")
    assert (line["key_points"][0]["evidence"][0]["start"], line["source"]) == (2, "synthetic")
    assert line["answers"][0]["labels"] == {"faithfulness": "faithful", "tone": "3"}


def test_a_derived_value_still_follows_its_parts_after_import(load, annotator):
    load("run", [RUN], "--name", "v1")
    label(load, "a", *({"task": "support", "claim": claim, "label": "supported"} for claim in (1, 2)))
    assert comes_back_the_same(annotator)
    row = {"case_id": "q 1", "task": "support", "claim": 2, "label": "contradicted"}
    with api.open("other.db") as other:
        other.add_labels([row], role="human", rater="b")
        assert other.gold()[0]["answers"][0]["labels"] == {"faithfulness": "unfaithful"}


def test_a_ruling_that_a_judge_prompted_does_not_become_blind_gold(load, annotator, project):
    load("run", [RUN], "--name", "v1")
    label(load, "a", {"task": "correctness", "label": "wrong"})
    with project.writing():
        item, lead = dossiers.load(project)[0].labels[0].item, raters.ensure(project, "lead", "person")
        labels.add_rulings(project, [Ruling(item, lead.key, "correct", "judge", blind=False)])
    assert comes_back_the_same(annotator)
    (answer,) = lines_of("again.jsonl")[0]["answers"]
    assert (answer["labels"], answer["decided_by"]) == ({"correctness": "correct"}, ["lead"])
    other = Project(Path("other.db"))
    assert list(blind_gold(dossiers.load(other)[0], tasks.load(other)).values.values()) == ["wrong"]


def _grades(task, *places):
    return [
        st.sampled_from(BUILT_IN[task].gold_values).map(lambda v, at=at: {"task": task, "label": v, **at})
        for at in places
    ]


CLAIMS = ({"claim": 1}, {"claim": 2})
ONE_LABEL = st.one_of(
    *_grades("relevance", {"chunk_id": "c 1"}, {"chunk_id": "c2"}, {"chunk_id": "unseen"}),
    *_grades("doc_relevance", {"doc_id": "d"}, {"doc_id": "e"}),
    *_grades("must_cite", {"doc_id": "d"}),
    *_grades("support", *CLAIMS),
    *_grades("citation", CLAIMS[1]),
    *_grades("sufficiency", CLAIMS[1]),
    *_grades("faithfulness", {}),
)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("ab"), ONE_LABEL), min_size=3, max_size=10))
def test_any_gold_comes_back(tmp_path_factory, given_labels):
    folder = tmp_path_factory.mktemp("gold")
    with api.open(folder / "a.db", create=True) as one, api.open(folder / "b.db", create=True) as other:
        one.add_cases([{"id": "other", "question": "Q?", "should_refuse": True}])
        one.add_run([RUN], name="v1")
        for rater, row in given_labels:
            one.add_labels([{"case_id": "q 1", **row}], role="human", rater=rater)
        other.add_cases(one.gold())
        assert other.gold() == one.gold()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"relevant_chunk_ids": ["other"]}, "does not match"),
        ({"schema_version": 2}, "Upgrade"),
        ({"chunks": 3}, "JSON Schema"),
    ],
)
def test_edited_gold_is_never_half_read(load, change, message):
    assert message in load("cases", [lines_of(EXAMPLE)[0] | change], fails=True).stderr


def test_an_export_never_overwrites_a_project(annotator, project):
    assert "is a database" in annotator("export", "gold", "-o", project.path, fails=True).stderr


def test_a_release_is_frozen_byte_for_byte(load, annotator):
    assert "no gold" in annotator("export", "release", "v1", fails=True).stderr
    load("cases", [{"id": "a", "question": "A?", "slice": "leave", "should_refuse": True}])
    annotator("export", "release", "v1")
    frozen, card = (
        Path("exports/gold-v1.jsonl").read_bytes(),
        Path("exports/gold-v1.md").read_text(encoding="utf-8"),
    )
    workbook = annotator("export", "gold", "--release", "v1", "--format", "xlsx", "-o", "-").stdout_bytes
    assert sha256(frozen).hexdigest() in card and "| leave | 1 |" in card
    annotator("export", "release", "v1")

    load("cases", [{"id": "b", "question": "B?", "should_refuse": False}])
    assert "frozen with other gold" in annotator("export", "release", "v1", fails=True).stderr
    assert annotator("export", "gold", "--release", "v1", "-o", "-").stdout_bytes == frozen
    assert (
        annotator("export", "gold", "--release", "v1", "--format", "xlsx", "-o", "-").stdout_bytes == workbook
    )
    assert "name" in annotator("export", "release", "../v2", fails=True).stderr
