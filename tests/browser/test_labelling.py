"""The expert's page: keys, mouse and touch."""

import pytest
from playwright.sync_api import expect

from annotator.model.key_points import working_list
from annotator.store import dossiers
from tests.browser.keys import press, saved, select, submit
from tests.experts import trace


def chunks_case(*texts):
    return trace(retrieved=[{"id": f"k{n}", "doc_id": "doc", "text": text} for n, text in enumerate(texts)])


def test_twenty_judgements_take_fifteen_keys_and_the_page_scrolls_along(load, visit, gold_of):
    load("run", [trace(chunks=10, claims=5), trace("c2")], "--name", "v1")
    page = visit("a")
    for key in "4321111111":
        expect(page.locator(".question.current")).to_be_in_viewport(ratio=1)
        press(page, key)
    expect(page.locator(".question.current")).to_have_attribute("data-task", "answerable")
    submit(page)
    press(page, *"33333")
    expect(page.locator(".question.current")).to_have_attribute("data-task", "correctness")
    press(page, "3")
    submit(page)

    expect(page.locator("h1")).to_contain_text("c2")
    assert sorted(gold_of("relevance")) == ["complete", *["irrelevant"] * 7, "partial", "topical"]
    assert (gold_of("citation"), gold_of("support")) == (["full"] * 5, ["supported"] * 5)


def test_the_keys_for_undo_unsure_the_rest_and_not_a_claim(load, visit, gold_of):
    load("run", [trace(chunks=4, claims=2)], "--name", "v1")
    page = visit("a")
    press(page, "Numpad4", "z", "Numpad3", "u", "r", "z", "2", "r", "2")
    submit(page)
    assert sorted(gold_of("relevance")) == ["disputed", "irrelevant", "partial", "topical"]

    press(page, "x", "3", "ArrowUp", "ArrowUp", "3", "2")
    press(page, "?")
    expect(page.locator("#help")).to_be_visible()
    press(page, "1", "Escape", "3")
    submit(page)
    assert (gold_of("support"), gold_of("correctness")) == (["partial"], ["partial"])


def test_submitting_too_soon_goes_to_what_is_open(load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a")
    press(page, "ArrowDown", "4", "Control+Enter")
    expect(page.locator(".question").first).to_be_focused()


def test_typing_a_note_changes_no_label(project, load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a")
    press(page, "n")
    page.keyboard.type("2024-1-3 r x u")
    press(page, "Enter")
    saved(page)
    assert dossiers.one(project, 1).labels[-1].reason == "2024-1-3 r x u"
    assert {label.value for label in dossiers.one(project, 1).labels} == {None}
    page.reload()
    expect(page.locator(".note")).to_have_value("2024-1-3 r x u")


def test_confirming_an_input_methods_word_adds_and_submits_nothing(project, load, visit):
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    press(page, "4", "k")
    page.keyboard.insert_text("年假")
    for control in (False, True):
        page.dispatch_event("#new-point", "keydown", {"key": "Enter", "keyCode": 229, "ctrlKey": control})
    saved(page)
    expect(page.locator("#new-point")).to_have_value("年假")
    assert dossiers.one(project, 1).submissions == {}


@pytest.mark.parametrize(
    ("text", "nth", "start"),
    [
        ("𠮷田说😀退款7天", 0, 4),
        ("第一行\r\n𠮷田说😀退款7天", 0, 9),
        ("| 退款 | 天 |\n|---|---|\n| **退款** | 7 |", 1, 25),
    ],
)
def test_selected_words_become_a_key_point_with_offsets_in_the_stored_text(
    project, load, visit, text, nth, start
):
    load("run", [chunks_case(text)], "--name", "v1")
    page = visit("a")
    select(page, "退款", nth)
    press(page, "k", "4")
    saved(page)
    page.reload()
    expect(page.locator(".point q")).to_have_text("退款")
    page.fill(".point [name=text]", "七天内可退款")
    submit(page)
    working = working_list(dossiers.one(project, 1))
    (quote,) = working.points[0].evidence
    assert (quote.start, text[quote.start : quote.end], working.expected_answer) == (
        start,
        "退款",
        "七天内可退款",
    )


def test_a_key_point_takes_terms_and_several_quotes_and_may_be_optional(project, load, visit):
    load("run", [chunks_case("Five days carry over.", "They lapse in March.")], "--name", "v1")
    page = visit("a")
    select(page, "Five days")
    press(page, "k")
    select(page, "in March")
    press(page, "Shift+K", "4", "4")
    page.fill(".point [name=terms]", "five；March")
    page.uncheck(".point [name=required]")
    page.fill("#new-point", "Typed and never entered")
    submit(page)
    first, second = working_list(dossiers.one(project, 1)).points
    assert (first.required, first.terms) == (False, ("five", "March"))
    assert [quote.text for quote in first.evidence] == ["Five days", "in March"]
    assert second.text == "Typed and never entered"


def test_a_sentence_is_quoted_without_a_mouse(load, visit):
    load("run", [chunks_case("年假十五天。可以结转。不能折现。")], "--name", "v1")
    page = visit("a")
    press(page, "s", "s", "k")
    expect(page.locator(".point q")).to_have_text("可以结转。")


def test_the_likeliest_passage_stands_beside_a_claim_without_a_citation(load, visit):
    texts = ["Parking is free. " * 150, "Unused leave lapses in March."]
    load("run", [chunks_case(*texts) | {"answer": "Leave lapses in March."}], "--name", "v1")
    page = visit("a")
    press(page, "4", "4")
    submit(page)
    expect(page.locator(".beside").get_by_text(texts[1])).to_be_in_viewport()


def test_a_cited_document_shows_each_claim_its_own_passage(load, visit):
    texts = ["The hotel limit is $500 a night.", "Submit claims within 30 days."]
    load("corpus", [{"id": n, "doc_id": "travel", "text": text} for n, text in enumerate(texts)])
    answer = "The limit is $500 [1]. Submit claims within 60 days [1]."
    load("run", [{"question": "What?", "answer": answer, "retrieved_doc_ids": ["travel"]}], "--name", "v1")
    page = visit("a")
    press(page, "4", "2")
    submit(page)
    for text in texts:
        expect(page.locator(".wanted .passage")).to_have_text([text])
        press(page, "3")


def test_everything_is_shown_and_stays_text(load, visit):
    hostile = (
        "<script>document.title='x'</script> {{ 7*7 }} <b hx-get='/'>2*3*4</b> ![a](http://a/b) **bold**"
    )
    long = "长文。" * 7000 + "THE END"
    load(
        "run",
        [chunks_case(hostile, long, *(f"Chunk {n}" for n in range(10))), trace("c2", chunks=0)],
        "--name",
        "v1",
    )
    page = visit("a")
    expect(page.locator("[data-passage]")).to_have_count(12)
    assert {hostile.replace("**", ""), long} <= {
        text.strip() for text in page.locator(".passage").all_text_contents()
    }
    assert page.locator(".passage :is(script, img, b, em)").count() == 0


def test_shared_words_are_highlighted(load, visit):
    load(
        "run",
        [chunks_case("Annual leave 和年假") | {"question": "How much leave 有几天年假？"}],
        "--name",
        "v1",
    )
    marked = (
        "[...CSS.highlights.get('shared')].map(r => r.startContainer.data.slice(r.startOffset, r.endOffset))"
    )
    assert visit("a").evaluate(marked) == ["leave", "年假"]


def test_a_missed_passage_is_found_read_in_its_document_and_added_by_keyboard(load, visit, gold_of):
    texts = ["总则。", "员工每年享有年假十五天"]
    load("corpus", [{"id": f"h{n}", "doc_id": "手册", "text": text} for n, text in enumerate(texts)])
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    press(page, "1", "/")
    page.keyboard.insert_text("年假")
    expect(page.locator("#hits .card")).to_have_count(1)
    press(page, "Enter", "Enter")
    expect(page.locator(".card.current")).to_contain_text("十五天")
    press(page, "o")
    expect(page.locator("#dialog[open]")).to_contain_text("总则")
    press(page, "Escape", "4", "ArrowUp", "ArrowUp", "ArrowUp")
    page.locator("[data-passage]", has_text="十五天").locator(".passage").click()
    press(page, "d", "ArrowDown", "2")
    submit(page)
    assert (gold_of("relevance"), gold_of("must_cite")) == (["complete", "irrelevant"], ["yes"])


def test_a_document_opens_while_a_search_is_under_way(load, visit, network):
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    with network.holding("/search"):
        with page.expect_request("**/search?*"):
            page.keyboard.type("/leave")
        press(page, "Escape", "o")
        expect(page.locator("#dialog[open]")).to_contain_text("leave lasts")


def test_a_claim_is_split_on_the_page(load, visit):
    load("run", [trace(chunks=1, answer="It is five days and it lapses [1].")], "--name", "v1")
    page = visit("a")
    press(page, "4")
    submit(page)
    press(page, "e")
    page.fill("#lines", "It is five\ndays")
    page.get_by_role("button", name="Split", exact=True).click()
    expect(page.locator("#dialog")).to_contain_text("Keep the words as they are")
    page.fill("#lines", "It is five days\nand it lapses [1].")
    page.get_by_role("button", name="Split", exact=True).click()
    expect(page.locator(".claim .passage")).to_have_text(["It is five days", "and it lapses [1]."])


def test_a_whole_case_by_touch_on_a_tablet(load, visit, gold_of):
    load("run", [trace(claims=2)], "--name", "v1")
    page = visit("a", viewport={"width": 768, "height": 1024}, has_touch=True, is_mobile=True)
    page.locator("[data-passage] [data-value=complete]").first.tap()
    select(page, "leave lasts")
    for caption in ("key point", "the rest are irrelevant", "Submit evidence"):
        page.get_by_role("button", name=caption).tap()
    for button in (
        "[data-value=full]",
        ".strike >> nth=1",
        "[data-value=covered]",
        "[data-value=correct]",
        "#submit",
    ):
        page.locator(button).first.tap()
    expect(page.locator("h1")).to_have_text("Nothing is waiting for you.")
    assert (gold_of("faithfulness"), gold_of("coverage")) == (["faithful"], ["covered"])


def test_the_page_loads_in_100_kb_and_8_requests(load, visit, address):
    chunks = [{"id": f"k{n}", "text": " ".join(f"{n}w{i * i}" for i in range(120))[:600]} for n in range(10)]
    load("run", [trace(retrieved=chunks, claims=5)], "--name", "v1")
    page = visit("a", "/cases")
    page.route("**", lambda route: route.continue_())  # routing turns the cache off
    requests = []
    page.on("requestfinished", lambda request: requests.append(request))
    page.goto(f"{address}/label/", wait_until="networkidle")
    assert 5 <= len(requests) <= 8
    assert sum(r.sizes()["responseBodySize"] + r.sizes()["responseHeadersSize"] for r in requests) <= 100_000
    assert all(request.url.startswith(address) for request in requests)


def test_a_note_straight_after_unsure_is_about_that_passage(project, load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a")
    page.keyboard.type("unWhy\n")
    saved(page)
    assert [(la.value, la.reason) for la in dossiers.one(project, 1).labels][-1] == ("unsure", "Why")


def test_the_digits_follow_the_tab_key_and_escape_leaves_a_document(load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a")
    second = page.locator("[data-passage]").last
    second.get_by_role("button").first.focus()
    press(page, "d", "Escape", "3")
    expect(second.locator("[aria-pressed=true]")).to_have_attribute("data-value", "partial")
