import pytest
from playwright.sync_api import expect

from annotator.model.key_points import working_list
from annotator.model.records import KeyPoint
from tests.browser.axe import faults
from tests.browser.keys import press
from tests.review.scene import Scene


@pytest.fixture
def scene(project, load):
    made = Scene(project, load)
    made.dispute()
    made.dispute(case="年假")
    return made


@pytest.fixture
def page(scene, visit):
    return visit("lead", "/review/next", lead=True)


def is_chosen(page, caption):
    expect(page.locator("[aria-pressed=true]", has_text=caption)).to_be_visible()


def test_a_queue_is_worked_by_keyboard_alone(scene, visit):
    page = visit("lead", "/review/", lead=True)
    page.keyboard.press("Enter")
    page.wait_for_url("**/item?*")
    page.keyboard.press("Shift+Numpad1")
    expect(page.locator("#opinions")).to_contain_text("CANARY-ANN")
    page.keyboard.press("g")
    is_chosen(page, "Unclear guideline")
    page.keyboard.press("n")
    page.keyboard.type("see 2024-1-3, z")
    page.locator("#reason").dispatch_event("keydown", {"key": "Enter", "keyCode": 229, "ctrlKey": True})
    page.locator("body").dispatch_event("keydown", {"key": "3", "code": "Digit3", "isComposing": True})
    expect(page.locator("#status")).to_be_empty()
    page.keyboard.press("Escape")
    expect(page.locator("#status")).to_contain_text("Saved")
    ruling = scene.dossier().rulings[-1]
    assert (ruling.value, ruling.reason, ruling.cause) == ("wrong", "see 2024-1-3, z", "unclear_guideline")

    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("年假能结转几天？")
    page.keyboard.press("1")
    is_chosen(page, "Wrong")
    page.keyboard.press("z")
    expect(page.locator("#opinions")).to_have_count(0)
    assert scene.golds(case=2) == (None, None)
    page.keyboard.press("3")
    page.keyboard.press("e")
    expect(page.locator("#example")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    expect(page.locator(".prose")).to_contain_text("Ruling: Right")
    page.keyboard.press("Enter")
    expect(page.get_by_text("All settled.")).to_be_visible()


def test_keys_typed_during_a_slow_save_count_for_that_item_only(scene, page, network):
    with network.holding("/changes"):
        press(page, "1", "3", "Enter", "2")
    expect(page.locator("h1")).to_have_text("年假能结转几天？")
    page.wait_for_load_state("networkidle")
    assert scene.golds() == ("correct", "correct")
    assert scene.dossier(2).rulings == []


@pytest.mark.parametrize("status", [None, 500, 401])
def test_a_ruling_that_fails_says_so_and_is_saved_when_it_can_be(scene, page, network, status):
    page.keyboard.press("1")
    is_chosen(page, "Wrong")
    with network.failing("/changes", status):
        page.fill("#reason", "kept")
        page.get_by_role("button", name="3 Right").click()
        expect(page.get_by_role("alert")).to_contain_text("signed out" if status == 401 else "Not saved")
        with page.expect_request("**/changes"):
            page.get_by_role("button", name="Next").click()
        assert scene.golds() == ("wrong", "wrong")
    page.wait_for_selector("#failure", state="hidden")
    assert scene.golds() == ("correct", "correct")
    assert scene.dossier().rulings[-1].reason == "kept"


def test_a_ruling_outlives_a_server_that_is_down_and_a_closed_tab(scene, page, network, address):
    with network.failing("/changes", None):
        page.keyboard.press("3")
        expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
        context = page.context
        page.close()
    later = context.new_page()
    with later.expect_response("**/review/changes"):
        later.goto(f"{address}/overview")
    assert scene.golds() == ("correct", "correct")


def test_a_refused_ruling_gives_the_cause(scene, page):
    scene.label("bob", "correct")
    page.keyboard.press("1")
    expect(page.get_by_role("alertdialog")).to_contain_text("This is no longer waiting")


def test_the_usual_merge_is_one_key_and_a_conflict_asks(scene, visit):
    scene.write_points("ann", [KeyPoint("k1", "Five days carry over.")], "Five.")
    scene.write_points("bob", [KeyPoint("k2", "5 days can carry over.")], "Five days.")
    page = visit("lead", "/review/next", lead=True)
    page.keyboard.press("Enter")
    expect(page.locator("#merged li")).to_have_text(["Five days carry over."])

    scene.write_points("carol", [KeyPoint("k3", "Ten days carry over.")], "Ten.")
    page.reload()
    page.keyboard.press("Enter")
    expect(page.get_by_label("What becomes of B1")).to_be_focused()
    page.get_by_label("What becomes of B1").select_option("keep")
    page.get_by_label("What becomes of A1").select_option("drop")
    page.get_by_text("Use this one").click()
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#merged li")).to_have_text(["Ten days carry over."])
    assert working_list(scene.dossier()).expected_answer == "Ten."


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_pages_work_by_touch_and_are_accessible(scene, visit, address, scheme):
    scene.write_points("ann", [KeyPoint("k1", "Five days carry over.")])
    scene.write_points("bob", [KeyPoint("k2", "Ten days carry over.")])
    tablet = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "color_scheme": scheme}
    page = visit("lead", "/review/next", lead=True, **tablet)
    assert faults(page) == []
    with page.expect_navigation():
        page.get_by_role("link", name="Skip").tap()
    page.get_by_role("button", name="Wrong").tap()
    page.get_by_role("button", name="Expert's slip").tap()
    is_chosen(page, "Expert's slip")
    assert faults(page) == []
    for path in ("/review/", "/review/history"):
        page.goto(address + path)
        assert faults(page) == []
