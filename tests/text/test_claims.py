import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.text.blocks import without_reasoning
from annotator.text.claims import cut, is_renumbered, lead_in

TABLE = """## Annual leave

The office has its own handbook [1]. The days depend on service:

| Service | Days |
|---|---|
| Under 3 years | 12 [2] |
| 3 to 8 years | 15 |
| Over 8 years | 20 |

---
**Query**
```sql
select days. From leave;

-- # no heading
```

Sources:
[1] handbook.pdf
[2] leave.pdf"""


def claims(text):
    return [text[start:end] for start, end in cut(text).claims]


@pytest.mark.parametrize(
    "pieces",
    [
        ["年假15天。", "利率3.5%！", "能结转吗？", "他说：“不能。”", "见附件"],
        ["统称为实数。[1][2]", "有理数是分数。【3】", "无理数不是［1］。"],
        ["Dr. Lee earns $3.50, e.g. on Monday [1].", " It ends here.[2]", " So does this.[^1]"],
        ["Take vitamin C [1].", " It is sold in the U.S.[2]", " Ask HR [3]."],
        ["It is five. [1] [2]", " It lapses in March [3]."],
        ["Ask Ms. Wang for approx. 5 days under Art. 7.", " She agreed.", " Acme Inc. pays."],
        ["It is five.<sup>[1]</sup>", " Pay day is the 25th.<sup>[2]</sup>"],
        ["最多结转五天。[[1]]", "每月25日发薪。[[2]]"],
        ["It is five. [leave.pdf]", " It lapses. (Doc 2)", " Ask HR. [Staff handbook]", " (It is free.)"],
        ["It is five.【4:0†leave.pdf】", " It lapses. ##1$$", " Ask HR. [1](https://example.org/a.b)"],
        ["**It is five.**", " It lapses."],
        ["A line that is wrapped by hand goes on and on and\nends on the next."],
        ["It is five", "\r\n\r\nIt lapses."],
        ["𠮷田说😀退款7天。", "好的。"],
        ["5."],
        ["**25 days**"],
    ],
)
def test_prose_is_cut_into_sentences_that_keep_their_markers(pieces):
    assert claims("".join(pieces)) == [piece.strip() for piece in pieces]


def test_rows_and_code_are_claims_and_their_scaffolding_is_not():
    assert claims(TABLE) == [
        "The office has its own handbook [1].",
        "| Under 3 years | 12 [2] |",
        "| 3 to 8 years | 15 |",
        "| Over 8 years | 20 |",
        "select days. From leave;\n\n-- # no heading",
    ]
    assert claims(TABLE.replace("\n", "\r\n"))[:4] == claims(TABLE)[:4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Steps:\n1. Open the portal [1].\n2. Sign in.", ["Open the portal [1].", "Sign in."]),
        ("流程如下：\n一、申请\n（1）填表。\n（2）签字。\n\n参考资料：\n1. 手册", ["填表。", "签字。"]),
        ("- Passport\n- Visa\n\nBring both.", ["Passport", "Visa", "Bring both."]),
        ("1. **Pay**\n   - It is monthly.\n2. **Leave**: 5 days", ["It is monthly.", "**Leave**: 5 days"]),
        ("It is five [1].\n\n[1] Leave policy", ["It is five [1]."]),
        ("[1] It is five.\n[2] It lapses.", ["[1] It is five.", "[2] It lapses."]),
        ("It is five.\n\n**Sources:** a.pdf, b.pdf\n\nAsk HR.", ["It is five.", "Ask HR."]),
        ("Reference: AB-12", ["Reference: AB-12"]),
        (
            "1. Run:\n    ```\n    a[0]\n    b\n    ```\n2. Non-U.S. staff wait.",
            ["a[0]\n    b", "Non-U.S. staff wait."],
        ),
        ("It is:\n\n**15 days**\n\nAsk HR.", ["**15 days**", "Ask HR."]),
        ("**Yes**\n\nAsk HR.", ["**Yes**", "Ask HR."]),
        ("1. Open the portal\nThen wait.", ["Open the portal", "Then wait."]),
        ("Apply now.\n## References\nYou need two.", ["Apply now.", "You need two."]),
        ("# 25 days", ["25 days"]),
    ],
)
def test_lead_ins_titles_and_lists_of_sources_are_not_claims(text, expected):
    assert claims(text) == expected


def test_a_row_is_read_with_its_header_and_an_item_with_its_lead_in():
    assert lead_in(TABLE, TABLE.index("| 3 to 8")).endswith("depend on service:\n| Service | Days |")
    text = "It is paid. You may not:\n1. Travel\n   - by air.\n2. Work.\n\nAsk HR."
    leads = [lead_in(text, start) for start, _end in cut(text).claims]
    assert leads == ["", "You may not:\nTravel", "You may not:", ""]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>\nIs it five? No.\n</think>\nTen days.", "Ten days."),
        ("Is it five? No.\n</think>\n\nTen days.", "Ten days."),
        ("<think>Is it five? It was cut off", ""),
        ("<details open><summary> Thinking... </summary>Five?</details>Ten days.", "Ten days."),
        ("It ends with `</think>`.", "It ends with `</think>`."),
        ("It opens with <think> as a rule.", "It opens with <think> as a rule."),
    ],
)
def test_reasoning_is_no_part_of_the_answer(text, answer):
    assert without_reasoning(text) == answer
    assert claims(text) == [answer] * bool(answer)


@pytest.mark.parametrize(
    ("text", "renumbered"),
    [
        ("It is five [1]. It lapses.\n1. Ask HR.", [False, False, False]),
        ("It is five. Steps:\n- Ask HR.\n- Wait.", [False, True, True]),
        ("It takes approx. Five days. She knows.", [True, True]),
    ],
)
def test_numbers_that_the_sentence_cut_gave_to_other_words_are_known(text, renumbered):
    spans = enumerate(cut(text).claims, 1)
    assert [is_renumbered(text, position, *span) for position, span in spans] == renumbered


PIECES = [
    *"ab年 .。！:\n\n\r“-*#|>😀",
    "[1]",
    "【2】",
    "1. ",
    "Dr.",
    " The ",
    "```",
    "|-|",
    "**",
    "</think>",
    "  ",
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_claims_are_trimmed_and_in_order_and_never_overlap(text):
    edges = [edge for span in cut(text).claims for edge in span]
    assert edges == sorted(edges)
    assert all(claim and claim == claim.strip() for claim in claims(text))
