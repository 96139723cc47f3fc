"""The expert's page: keys, mouse and touch."""

import time

import pytest
from playwright.sync_api import expect

from annotator.model.gold import final_gold
from annotator.model.key_points import working_list
from annotator.model.records import Ask, Step
from annotator.store import asks, dossiers, tasks
from tests.browser.keys import press, saved, select, submit
from tests.experts import trace

CONTROL = 2  # as Chromium numbers the modifier keys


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
    press(page, "Numpad2", "Numpad8")  # without NumLock, these are down and up
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    press(page, "Shift+Numpad4", "z", "Shift+Numpad3", "u", "r", "z", "2", "r", "2")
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


def test_an_input_method_composes_without_grading_adding_or_submitting(project, load, visit):
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    press(page, "4", "k")
    session = page.context.new_cdp_session(page)

    def compose(pinyin, *keys):
        session.send("Input.imeSetComposition", {"text": pinyin, "selectionStart": 0, "selectionEnd": 0})
        for key, modifiers in keys:
            pressed = {"key": key, "windowsVirtualKeyCode": 229, "modifiers": modifiers}
            session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **pressed})

    compose("nian jia", ("1", 0), ("Enter", 0), ("Enter", CONTROL), ("Escape", 0))
    page.keyboard.insert_text("年假")
    expect(page.locator("#new-point")).to_have_value("年假")
    press(page, "Enter", "Escape", "w", "End")
    page.clock.install()
    compose("shi wu tian")
    page.clock.run_for(1000)
    page.keyboard.insert_text("十五天")
    press(page, "Enter")
    saved(page)
    dossier = dossiers.one(project, 1)
    assert [points.expected_answer for points in dossier.point_lists] == ["年假", "年假十五天"]
    assert ([label.value for label in dossier.labels], dossier.submissions) == (["complete"], {})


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
    wrapped = "Leave\n年假十五天。Unused days carry over to\nthe next year. They lapse in March."
    load("run", [chunks_case(wrapped)], "--name", "v1")
    page = visit("a")
    press(page, "s", "s", "k", "s", "s", "s", "k")
    expect(page.locator(".point q")).to_have_text(
        ["年假十五天。", "Unused days carry over to the next year."]
    )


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


def test_a_claim_is_split_and_the_cursor_stays_at_it(load, visit, gold_of):
    answer = "It is paid [1]. It is five days and it lapses [1]. It is yearly [1]."
    load("run", [trace(chunks=1, answer=answer)], "--name", "v1")
    page = visit("a")
    press(page, "4")
    submit(page)
    press(page, "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "2", *["ArrowUp"] * 3, "e")
    page.fill("#lines", "It is five\ndays")
    page.get_by_role("button", name="Split", exact=True).click()
    expect(page.get_by_text("Keep the words as they are")).to_be_in_viewport()
    page.fill("#lines", "It is five days\nand it lapses [1].")
    page.get_by_role("button", name="Split", exact=True).click()
    expect(page.locator(".claim")).to_have_count(4)
    expect(page.locator("#answer .focus")).to_have_text("It is five days")
    press(page, *"33", "4", "3", "3", "3")
    submit(page)
    assert gold_of("citation") == ["full", "partial", "full", "full"]


def test_a_whole_case_by_touch_on_a_tablet(load, visit, gold_of):
    load("run", [trace(claims=2)], "--name", "v1")
    page = visit("a", viewport={"width": 768, "height": 1024}, has_touch=True, is_mobile=True)
    page.locator("[data-passage] [data-value=complete]").first.tap()
    # Headless Chromium has no selection handles. A tablet may drop the selection as the finger lifts.
    select(page, "leave")
    page.evaluate("addEventListener('touchend', () => getSelection().removeAllRanges())")
    page.get_by_role("button", name="key point").tap()
    expect(page.locator(".point q")).to_have_text("leave")
    for caption in ("the rest are irrelevant", "Submit evidence"):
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


def test_the_page_loads_in_40_kb_and_8_requests(load, visit, address):
    chunks = [{"id": f"k{n}", "text": " ".join(f"{n}w{i * i}" for i in range(120))[:600]} for n in range(10)]
    load("run", [trace(retrieved=chunks, claims=5)], "--name", "v1")
    page = visit("a", "/cases")
    page.route("**", lambda route: route.continue_())  # routing turns the cache off
    requests = []
    page.on("requestfinished", lambda request: requests.append(request))
    page.goto(f"{address}/label/", wait_until="networkidle")
    assert 5 <= len(requests) <= 8
    assert sum(r.sizes()["responseBodySize"] + r.sizes()["responseHeadersSize"] for r in requests) <= 40_000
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


@pytest.mark.parametrize("touch", [False, True])
def test_a_double_click_gives_one_label(project, load, visit, touch):
    load("run", [trace(chunks=10)], "--name", "v1")
    page = visit("a", has_touch=touch, is_mobile=touch)
    button = page.locator("[data-passage] [data-value=topical]").nth(4)
    button.evaluate("button => button.scrollIntoView({block: 'center'})")
    # Whatever the window's size, the next passage's button comes to stand under the pointer.
    button.evaluate(
        """button => button.addEventListener("click", () => {
            const { top } = button.getBoundingClientRect();
            const next = button.closest(".card").nextElementSibling.querySelector("[data-value=topical]");
            const align = () => scrollBy(0, next.getBoundingClientRect().top - top);
            addEventListener("click", align, { once: true });
        })"""
    )
    box = button.bounding_box()
    x, y = box["x"] + 9, box["y"] + 9
    if touch:
        session, start = page.context.new_cdp_session(page), time.time()
        for place, points in enumerate([[{"x": x, "y": y}], []] * 2):
            event = {"type": "touchStart" if points else "touchEnd", "timestamp": start + 0.06 * place}
            session.send("Input.dispatchTouchEvent", event | {"touchPoints": points})
    else:
        page.mouse.dblclick(x, y)
    saved(page)
    assert [label.value for label in dossiers.one(project, 1).labels] == ["topical"]


def test_a_form_is_sent_once_while_its_reply_is_on_the_way(load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a", "/cases/new")
    sent = page.evaluate(
        """() => {
            const form = document.querySelector("main form"), sent = [];
            form.noValidate = true;
            addEventListener("submit", (event) => sent.push(!event.defaultPrevented));
            form.requestSubmit();
            form.requestSubmit();
            return sent;
        }"""
    )
    assert sent == [True, False]


def test_the_expected_answer_follows_the_key_points_across_a_redraw(project, load, visit):
    load("corpus", [{"id": "h", "text": "Parking is free."}])
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    page.keyboard.type("4kFive days\n\nw")
    page.fill(".point [name=text]", "Ten days ")
    page.fill("#search input", "parking")
    page.get_by_role("button", name="Add to this case").click()
    expect(page.locator("[data-passage]")).to_have_count(2)
    page.keyboard.type("1kOne day\n")
    page.locator(".point [name=remove]").first.click()
    submit(page)
    assert working_list(dossiers.one(project, 1)).expected_answer == "One day"


def test_keys_act_on_a_search_hit_and_on_words_in_a_document(project, load, visit, gold_of):
    texts = ["Parking is free.", "Bicycles stand in the yard."]
    load("corpus", [{"id": f"h{n}", "doc_id": "site", "text": text} for n, text in enumerate(texts)])
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a")
    page.keyboard.type("/parking\n")
    expect(page.locator("#hits button").first).to_be_focused()
    press(page, "3")
    graded = page.locator("[data-passage]", has=page.locator("[aria-pressed=true]"))
    expect(graded).to_contain_text("Parking is free.")
    graded.get_by_role("button", name="Open in its document").click()
    expect(page.locator("#dialog[open]")).to_contain_text("Bicycles")
    select(page, "the yard")
    press(page, "k")
    expect(page.locator(".point q")).to_have_text("the yard")
    press(page, "4", "r")
    submit(page)
    dossier = dossiers.one(project, 1)
    (quote,) = working_list(dossier).points[0].evidence
    assert dossier.chunks[quote.chunk].text[quote.start : quote.end] == "the yard"
    assert sorted(gold_of("relevance")) == ["complete", "irrelevant", "partial"]


def test_a_note_is_about_what_was_clicked_or_answered_last(project, load, visit):
    load("run", [trace()], "--name", "v1")
    page = visit("a")
    page.locator("[data-value=topical]").first.click()
    page.get_by_role("button", name="N note").click()
    page.keyboard.type("Clicked\n32nLast\n")
    saved(page)
    notes = {label.reason: label.value for label in dossiers.one(project, 1).labels if label.reason}
    assert notes == {"Clicked": "topical", "Last": "yes"}


def test_a_reused_label_is_filled_in_and_can_be_changed(project, load, expert, visit):
    load("run", [trace(claims=1)], "--name", "v1")
    expert("a").do_evidence().do_answer()
    load("run", [trace(claims=2)], "--name", "v2")
    with project.writing():
        asks.add(project, [Ask(Step(1, 2))])
    page = visit("a", "/label/1/2")
    expect(page.locator(".claim.current")).to_contain_text("Citation 2")
    press(page, "ArrowUp", "ArrowUp")
    expect(page.locator(".question.current")).to_contain_text("filled in from the same words")
    expect(page.locator(".question.current [aria-pressed=true]")).to_have_attribute("data-value", "full")
    press(page, "2", "3", "3")
    submit(page)
    gold = final_gold(dossiers.one(project, 1), tasks.load(project)).values
    cited = sorted(
        (item.answer, item.claim, value) for item, value in gold.items() if item.task == "citation"
    )
    assert [value for *_place, value in cited] == ["full", "partial", "full"]


MARKDOWN = """<think>Look it up.</think>
## Leave is paid

It depends on service:

| Service | Days |
|---|---|
| Under 3 years | 12 [1] |
| Over 3 years | 18 [2] |

Unused days lapse [7]."""


def test_the_answer_is_shown_whole_with_the_questions_at_the_claim_in_focus(load, visit, gold_of):
    history = [{"role": "user", "content": "How much leave do I get?"}]
    load("run", [trace(answer=MARKDOWN, history=history)], "--name", "v1")
    page = visit("a", viewport={"width": 390, "height": 780})
    expect(page.locator(".conversation")).to_contain_text("How much leave do I get?")
    press(page, "4", "4")
    submit(page)
    expect(page.locator("#answer .invented")).to_have_text("7 · no such source")
    press(page, "3")
    expect(page.locator("#answer tr.good")).to_contain_text("Under 3 years")
    expect(page.locator("#answer tr.focus + tr .question.current")).to_be_in_viewport(ratio=1)
    expect(page.locator(".claim:visible")).to_have_count(1)
    expect(page.locator(".wanted .passage", has_text="2 days")).to_be_in_viewport()

    page.locator("[data-value=correct]").click(delay=50)  # though this closes the claim above it
    expect(page.locator("[data-value=correct]")).to_have_attribute("aria-pressed", "true")
    page.locator("#answer").get_by_text("Unused days").click()
    press(page, "2", "s", "c")
    expect(page.locator("#answer .focus")).to_have_text(["Leave is paid"])
    press(page, "1", "3")
    submit(page)
    assert gold_of("support") == ["supported", "supported", "unsupported", "contradicted"]


def test_an_unusable_question_is_passed_to_the_lead(load, visit, expert):
    load("run", [trace(question="asdf"), trace("c2")], "--name", "v1")
    page = visit("a")
    page.get_by_role("button", name="Not a usable question").click()
    page.get_by_label("Why can this question not be used?").fill("It is no question.")
    submit(page)
    expect(page.locator("h1")).to_contain_text("c2")
    assert "asdf" not in expert("b").html
