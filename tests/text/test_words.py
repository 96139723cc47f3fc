import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.text.terms import has_term, occurrences
from annotator.text.words import amounts, content_words, folded, found_in, squeezed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Staff get Five days, or $1,500.00", ["staff", "get", "5", "days", "1500"]),
        ("员⼯的年假为十五天", ["员工", "年假", "15", "天"]),
        ("一般部⻔", ["一般部门"]),
        ("ﬁne classi-\nfication", ["fine", "classification"]),
    ],
)
def test_content_words_have_one_spelling(text, words):
    assert content_words(text) == words


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("five", "五", True),
        ("three to five", "3–5", True),
        ("五万", "5万", True),
        ("1,500", "１５００", True),
        ("5", "5万", False),
        ("five", "twenty-five", False),
    ],
)
def test_amounts_are_compared_by_their_worth(one, other, same):
    assert (amounts(one) == amounts(other)) is same


@pytest.mark.parametrize(
    ("text", "term", "found"),
    [
        ("can be ﬁne-\ntuned for classi-\nfication", "fine-tuned for classification", True),
        ("次年三⽉作废", "次年三月作废", True),
        ("You get 15 DAYS.", "15days", True),
        ("You get 15 days.", "5 days", False),
        ("You get 15 days, or 5 days.", "5 days", True),
        ("十五天", "五天", False),
        ("3-\n5 days", "35 days", False),
        ("Anything", " ", False),
    ],
)
def test_a_term_is_found_as_a_reader_would_find_it(text, term, found):
    assert has_term(text, term) is found


@settings(derandomize=True)
@given(*[st.text("a1五 \n-", max_size=8)] * 3)
def test_a_piece_of_a_text_is_found_at_its_place(before, piece, after):
    text = before + piece + after
    spans = list(occurrences(text, piece))
    start = len(before) + len(piece) - len(piece.lstrip())
    assert ((start, start + len(piece.strip())) in spans) == bool(piece.strip())
    assert all(squeezed(text[slice(*span)]) == squeezed(piece) for span in spans)
    assert folded(folded(text)) == folded(text)


def test_words_and_han_pairs_are_found_whole_and_folded():
    wanted = {"leave", "eave", "5", "15", "年假", "天", "假五", "工年"}
    assert found_in("LEAVE is 15 days. 员⼯，年假十五天", wanted) == {"leave", "15", "年假", "天"}
