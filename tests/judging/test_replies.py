import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.judging.replies import Reply, read
from annotator.model.tasks import BUILT_IN

SUPPORT = BUILT_IN["support"]
YES, NO = '{"label": "supported"}', '{"label": "unsupported"}'


@pytest.mark.parametrize(
    ("content", "value"),
    [
        (f"<think>{NO}</think>{YES}", "supported"),
        (f"{NO} or not?</think>\n{YES}", "supported"),
        (f"Here it is:\n```json\n{YES}\n```", "supported"),
        (f"{YES}\n{YES}", "supported"),
        ('{"reason": "two\nlines", "label": " Supported "}', "supported"),
        (f"<think>{YES}", None),
        (f"{YES}\nOn second thought: {NO}", None),
        (f'{YES}\nOn second thought: {{"label": "unsupp', None),
        ('{"label": "supported", "label": "unsupported"}', None),
        ('{"label": NaN}', None),
        ('{"label": null}', None),
        ('{"label": 10}', None),
        ('{"label": "unsure"}', None),
        ('{"label": ["supported"]}', None),
        (f'{{"the claim says": {YES}}}', None),
        ('{"a":' * 100_000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_one_clear_label_counts(content, value):
    assert read(content, SUPPORT).value == value


@pytest.mark.parametrize("confidence", ["85", "NaN", "-1", '"high"', "true", "null"])
def test_a_confidence_off_its_scale_is_dropped(confidence):
    judgement = read(f'{{"label": "supported", "confidence": {confidence}}}', SUPPORT)
    assert (judgement.value, judgement.confidence) == ("supported", None)


@given(st.lists(st.text() | st.sampled_from(["</think>", "<think>", "```", NO])).map("".join), st.booleans())
def test_nothing_in_a_reason_changes_the_label(reason, wrapped):
    content = json.dumps({"reason": reason, "label": "supported"})
    judgement = read(f"```json\n{content}\n```" if wrapped else content, SUPPORT)
    assert judgement[:2] == ("supported", reason) or (
        wrapped and "think>" in reason and judgement.value is None
    )


_NAMES = st.sampled_from(["choices", "message", "content", "error", "usage", "prompt_tokens", "model"])
_ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(), lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner)
)


@given(_ANY_JSON)
def test_a_body_of_any_shape_gives_no_label_with_a_reason(body):
    judgement = Reply(json.dumps(body)).judgement(SUPPORT, "")
    assert judgement.value is None and judgement.reason
