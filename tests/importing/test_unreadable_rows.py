"""A few bad rows refuse a file, unless the user chooses to go on without them."""

import io
import json

import pytest

from annotator import api, formats
from annotator.formats import ReadOptions

SKIP = ReadOptions(name="f", skip_unreadable=True)
ONE, TWO = ('{"id": "a", "question": "A?", "answer": "1"}', '{"id": "b", "question": "B?", "answer": "2"}')


@pytest.mark.parametrize(
    ("kind", "text", "lines"),
    [
        ("run", f'{ONE}\n{{"question": "Cut\n{TWO}', [2]),
        ("run", f'{ONE}\n{{"question": "C?"}}, "answer": "3"}}\nnull\n{TWO}', [2, 3]),
        ("run", f'{ONE}\n{{"question": "C?", "answer": "Broken\n", "x": "y"}}\n{TWO}', [2, 3]),
        ("run", "question,answer\nA?,1\n,2\nB?,3", [3]),
        ("cases", "id,question\na,A?\nc,Well, C?\nd,\nb,B?", [3, 4]),
        ("corpus", "id,text\na,A\nc,\nb,B", [3]),
        ("labels", "case_id,label\na,yes\nc,no,really\n,no\nb,no", [3, 4]),
    ],
)
def test_bad_rows_are_refused_with_the_way_on_and_then_each_named(kind, text, lines):
    with pytest.raises(api.Refused, match=f"f, line {lines[0]}: .*--skip-unreadable"):
        formats.read_text(text, kind, ReadOptions(name="f"))
    records = formats.read_text(text, kind, SKIP)
    assert len(records.cases or records.chunks or records.labels) == 2
    named = [note.split(": ")[1] for note in records.notes if note.startswith("Left out")]
    assert named == [f"f, line {line}" for line in lines]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"question": oops}\n{"question": oops}', "not valid JSON"),
        ("question,answer\n,1\n,2", "is empty"),
        ("question,answer\nA?,1,2", "more cells"),
        (f'[\n{ONE},\n{{"question": oops}},\n{TWO}\n]', "not valid JSON"),
        ('question,answer\nA?,1\nB?,"2\nC?,3', "quotation mark"),
        ("question,answer,retrieved\nA?,1,P\nA?,1,Q,R\nA?,1,S", "shift the ranks"),
    ],
)
def test_a_file_is_still_refused_where_nothing_safe_is_left(text, cause):
    with pytest.raises(api.Refused, match=cause) as refused:
        formats.read_text(text, "run", SKIP)
    assert "--skip-unreadable" not in str(refused.value)


def test_an_export_comes_back_whole_or_not_at_all(project):
    with api.open(project.path) as opened:
        opened.add_cases([{"question": "A?", "expected_answer": "1"}, {"question": ""}], skip_unreadable=True)
        [line] = opened.gold()
    with pytest.raises(api.Refused, match="line 2"):
        formats.read_text(json.dumps(line) + '\n{"id": "cut', "cases", SKIP)


def test_the_command_and_the_page_offer_to_go_on(annotator, lead, tmp_path):
    text = f'{ONE}\n{{"question": "Cut\n{TWO}'
    address = lead.post("/data/uploads", data={"file": (io.BytesIO(text.encode()), "f.jsonl")}).location
    assert 'name="skip_unreadable"' in lead.get(address).text
    page = lead.read(f"{address}?kind=run&skip_unreadable=y")
    assert "Left out: f.jsonl, line 2" in page and "2 answers" in page
    (tmp_path / "f.jsonl").write_text(text)
    for kind in ("log", "run"):
        told = annotator("import", kind, "f.jsonl", "--name", kind, "--skip-unreadable").stderr
        assert "Left out: f.jsonl, line 2" in told
