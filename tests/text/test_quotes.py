import pytest

from annotator.text.quotes import locate


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("It can be ﬁne-tuned.", "be fine-tuned", "be ﬁne-tuned"),
        ("For ﬁne classi-\nfication only.", "classification", "classi-\nfication"),
        ("员⼯的年假次年三⽉作废。", "员工的年假次年三月", "员⼯的年假次年三⽉"),
        ("次年三月作废。", "三⽉", "三月"),
    ],
)
def test_a_quote_is_found_in_text_from_a_pdf(text, quote, found):
    assert text[slice(*locate(text, quote))] == found
