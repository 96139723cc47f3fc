"""Values as Python programs hold and print them."""

from datetime import date
from enum import Enum
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from annotator import api
from annotator.errors import Refused
from annotator.store import dossiers

CASE = {"id": "q", "question": "How long?", "expected_answer": "Ten days."}
LABEL = {"case_id": "q", "task": "answerable", "label": "yes"}


class Doc(str, Enum):  # noqa: UP042 - the older kind prints as `Doc.A`
    A = "a"


@pytest.fixture
def opened(project):
    with api.open(project.path) as opened:
        yield opened


@pytest.mark.parametrize(
    "ids",
    [{"b", "a"}, {"a": 3, "b": 2}.keys(), iter("ab"), ("a", "b"), np.array([b"a", b"b"]), "{'a', 'b'}"],
    ids=["set", "keys", "iterator", "tuple", "bytes", "printed set"],
)
def test_any_collection_is_a_list(opened, ids):
    opened.add_cases([{**CASE, "relevant_doc_ids": ids}])
    assert opened.gold()[0]["relevant_doc_ids"] == ["a", "b"]


def test_bytes_and_enums_are_their_text(opened):
    opened.add_cases([{"id": b"q", "question": "几天？".encode(), "relevant_doc_ids": Doc.A}])
    [line] = opened.gold()
    assert (line["id"], line["question"], line["relevant_doc_ids"]) == ("q", "几天？", ["a"])


def test_metadata_comes_out_as_strict_json(opened):
    given = {"big": 10**30, "nan": [np.nan], "by": {1: np.int64(2)}, "on": date(2026, 1, 2), "set": {2, 1}}
    opened.add_cases([{**CASE, **given}])
    kept = {"big": 10**30, "nan": [None], "by": {"1": 2}, "on": "2026-01-02", "set": [1, 2]}
    assert opened.gold()[0]["metadata"] == kept


def test_half_a_character_beside_a_label_is_refused(opened, annotator):
    opened.add_cases([CASE])
    with pytest.raises(Refused, match="half of a character"):
        opened.add_labels([{**LABEL, "note": "cut \ud83d"}], role="human", rater="ann")
    assert "Exported 0 labels" in annotator("export", "labels").stderr


def test_an_empty_passage_is_none_unless_it_has_an_id(opened, project):
    run = {**CASE, "answer": "Ten.", "retrieved": ["Ten days.", None, "", np.nan]}
    opened.add_run([run], name="texts")
    opened.add_run([{**run, "retrieved_chunk_ids": list("abcd")}], name="ids")
    [case] = dossiers.load(project, runs=[1, 2])
    texts, with_ids = ([case.text_of(hit.source) for hit in each.retrieved] for each in case.answers)
    assert (texts, with_ids) == (["Ten days."], ["Ten days.", None, None, None])


def test_an_exported_labels_detail_must_stay_an_object(opened, load):
    opened.add_cases([CASE])
    row = {**LABEL, "rater": "j", "origin": "judge", "schema_version": 1}
    assert "In “detail”" in load("labels", [{**row, "detail": "checked"}], fails=True).stderr


def test_half_a_character_in_a_cell_is_previewed_and_refused(lead, annotator):
    content = b'question,answer,retrieved\nWhy?,So.,"[""cut \\ud83d""]"'
    address = lead.post("/data/uploads", data={"file": (BytesIO(content), "run.csv")}).location
    assert "half of a character" in lead.read(address)
    Path("run.csv").write_bytes(content)
    assert "half of a character" in annotator("import", "run", "run.csv", "--name", "v1", fails=True).stderr


def test_a_blank_passage_before_others_is_refused(load):
    run = {**CASE, "answer": "Ten [3].", "retrieved": ["Five days.", None, "Ten days."]}
    assert "line 1: A retrieved passage is blank" in load("run", [run], "--name", "v1", fails=True).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"slice": "leave"}, r"Expected `array`, got `str` - at `\$.slice`"),
        ({"should_refuse": True}, "Edit both"),
    ],
)
def test_a_line_of_gold_that_was_edited_wrongly_names_the_field(opened, change, message):
    opened.add_cases([CASE])
    with pytest.raises(Refused, match=message):
        opened.add_cases([opened.gold()[0] | change])
