"""Ids and terms arrive as they were written."""

import pytest

from annotator import formats


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("[001, 002]", ["001", "002"]),
        ("[007]", ["007"]),
        ("[00, 01]", ["00", "01"]),
        ("[01 02]", ["01", "02"]),
        ("['a', 07]", ["a", "07"]),
        ("[3.10, 3.1]", ["3.10", "3.1"]),
        ("[1.2.3]", ["1.2.3"]),
        ("100,200", ["100", "200"]),
    ],
)
def test_ids_in_a_cell(cell, ids):
    read = formats.read_text(f'question,relevant_chunk_ids\nQ?,"{cell}"', "cases")
    assert [label.source.id for label in read.labels] == ids


def test_json_numbers_and_strings_as_ids():
    row = '{"id": 1e5, "question": "Q?", "relevant_chunk_ids": [3.10, 3.1], "must_cite": "Policy, 2026.pdf"}'
    read = formats.read_text(row, "cases")
    assert read.cases[0].id == "1e5"
    assert [la.source.id or la.source.doc_id for la in read.labels] == ["3.10", "3.1", "Policy, 2026.pdf"]
    assert "is one item" in read.notes[0]


def test_a_term_keeps_its_thousands():
    read = formats.read_text('question,must_terms\nQ?,"1,000 dollars, 5,HR"', "cases")
    assert read.cases[0].must_terms == ["1,000 dollars", "5", "HR"]
