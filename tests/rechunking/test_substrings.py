from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.rechunking.substrings import Substrings


@settings(derandomize=True)
@given(st.text("a五", max_size=30), st.lists(st.text("a五", max_size=9), max_size=5))
def test_the_index_finds_what_reading_through_finds(wanted, between):
    text = wanted.join(between)
    expected = [at for at in range(len(text)) if wanted and text.startswith(wanted, at)]
    with patch("annotator.rechunking.substrings.INDEX_FROM", 0):
        assert sorted(Substrings(text).starts(wanted)) == expected
