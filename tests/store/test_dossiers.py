from itertools import count

from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from annotator.model.records import Item, Label
from annotator.store import labels, raters
from tests.stored import judged_dossiers

numbers = st.none() | st.floats(allow_nan=False, allow_infinity=False)


def test_a_label_reads_back_exactly_as_it_was_stored(project, load):
    load("cases", [{"question": "How much leave?"}])
    with project.writing():
        judge, keys = raters.ensure(project, "judge", "judge").key, count(1)

    @given(st.text(), st.text(), numbers, numbers, st.booleans())
    @example("007", 'a\0"b"\u2028😀', 0.1 + 0.2, 5e-324, False)
    def check(doc, reason, score, confidence, blind):
        item = Item("doc_relevance", 1, source=doc)
        label = Label(item, judge, None, "judge", blind, reason, 1, score, confidence, '{"a": 1}', "now")
        with project.writing():
            labels.add(project, [label])
        assert judged_dossiers(project, [1])[0].judged[-1] == replace(label, key=next(keys))

    check()
