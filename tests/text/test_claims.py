import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.text.claims import cited_by, sentences


def split(text):
    return [text[start:end] for start, end in sentences(text)]


@pytest.mark.parametrize(
    "pieces",
    [
        ["年假15天。", "利率3.5%！", "能结转吗？", "他说：“不能。”", "见附件"],
        ["统称为实数。[1][2]", "有理数是分数。【3】", "无理数不是［1］。"],
        ["Dr. Lee earns $3.50, e.g. on Monday [1].", " It ends here.[2]", " So does this.[^1]"],
        ["Take vitamin C [1].", " It is sold in the U.S.[2]", " Ask HR [3]."],
        ["It is five. [1] [2]", " It lapses in March [3]."],
        ["Steps:", "\n1. Open the portal [1].", "\n2. Sign in."],
        ["It is five.\n[1]", "\r\n\r\nIt lapses."],
        ["It is five [1].", "\n[1] Leave policy"],
        ["𠮷田说😀退款7天。", "好的。"],
    ],
)
def test_an_answer_splits_into_sentences_that_keep_their_markers(pieces):
    assert split("".join(pieces)) == [piece.strip() for piece in pieces]


@given(
    st.lists(st.sampled_from([*"ab年假 .。！?\n\r“”-*😀", "[1]", "【2】", "1.", "Dr.", " The "])).map("".join)
)
def test_splitting_drops_nothing_but_white_space(text):
    pieces = split(text)
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(piece and piece == piece.strip() for piece in pieces)


@pytest.mark.parametrize(
    ("text", "cited"),
    [("[2][1][2]", "ba"), ("[1, 3]", "ac"), ("【1、2】", "ab"), ("[1-3]", "abc"), ("in [2024] and [0]", "")],
)
def test_markers_name_sources_by_position(text, cited):
    assert cited_by(text, "abc") == list(cited)
