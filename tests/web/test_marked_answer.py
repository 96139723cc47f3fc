import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.model.records import Answer, Claim, Run
from annotator.text.claims import cut
from annotator.text.quotes import letters
from annotator.web.marked_answer import render


def page(text, claims=None):
    """The answer's HTML as a tree, which also proves that it is well formed. It has two passages."""
    if claims is None:
        claims = [Claim(key, text[a:b], a, b, []) for key, (a, b) in enumerate(cut(text).claims, 1)]
    answer = Answer(1, Run(1, "v1", 1), text, [], None, [11, 12], [], claims, {})
    html = render(answer, at_claim=lambda claim: "?")
    return ElementTree.fromstring("<div>" + re.sub("<([bh]r)>", r"<\1/>", str(html)) + "</div>")


def texts(tree, path):
    return ["".join(element.itertext()) for element in tree.iterfind(path)]


def test_an_answer_is_rendered_whole_with_its_claims_in_place():
    tree = page(
        "<think>Hm.</think>## Leave\nIt is **paid [2]. It** lapses. Days:\n\n"
        "| Who | Days |\n|-|-|\n| All | 5 [1] |\n"
        "\n3. Ask\n   - HR first.\n```\nrow[1] < 2\n```"
    )
    assert texts(tree, ".//*[@class='unclaimed']") == ["Leave", "Days:", "Who", "Days", "Ask"]
    assert "".join(texts(tree, ".//span[@data-claim='1']")) == "It is paid."
    assert texts(tree, ".//span[@data-claim='2']/strong") == ["It"]
    assert texts(tree, ".//tr[@data-claim='3']/td/span") == ["All", "5"]
    assert texts(tree, ".//ol/li[@value='3']/ul/li//span") == ["HR first."]
    assert texts(tree, ".//pre") == ["row[1] < 2"]
    assert texts(tree, ".//sup") == ["2", "1"]
    assert texts(tree, ".//details/p") == ["Hm."]


def test_nothing_in_an_answer_is_live():
    tree = page('<script>x()</script> See [it](javascript:x()) ![a](https://example.org/a.png) <b a="1">.')
    assert {element.tag for element in tree.iter()} <= {"div", "span", "u", "small"}
    assert "<script>x()</script>" in "".join(tree.itertext())


def test_a_claim_that_does_not_quote_the_answer_is_listed_under_it():
    tree = page("It is five.", [Claim(7, "Five days.", None, None, [])])
    assert texts(tree, ".//*[@class='apart']//span[@data-claim='7']") == ["Five days."]


PIECES = [
    *"xy年 .。:\n\n*#|>`<&\\",
    "- ",
    "  - ",
    "• ",
    "（",
    "\n```\n",
    "\n|-|-|\n",
    "**",
    "[x](y)",
    " [2]",
    ". X",
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_is_lost_and_each_claim_has_one_place_for_its_questions(text):
    tree = page(text)
    assert letters("".join(tree.itertext())) == letters(text)
    slots = [int(slot.get("data-claim")) for slot in tree.iterfind(".//*[@class='at-claim']")]
    assert slots == list(range(1, len(cut(text).claims) + 1))
