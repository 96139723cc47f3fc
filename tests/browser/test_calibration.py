from playwright.sync_api import expect

from tests.browser.axe import faults


def test_a_lead_goes_from_the_decision_to_the_judges_reasons(demo, visit):
    page = visit("lead", "/calibration/", lead=True)
    assert len(page.locator("main").inner_text().split()) < 400
    assert faults(page) == []
    page.get_by_role("button", name="The judge rubric-v2").click()
    page.get_by_role("combobox", name="Judge").select_option(label="rubric-v1")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("button", name="The judge rubric-v1")).to_be_visible()
    page.get_by_role("link", name="Passage relevance").click()
    page.get_by_role("button", name="What does “Verdict” mean?").first.click()
    expect(page.get_by_text("both kinds of error are within the limit")).to_be_visible()
    page.keyboard.press("Escape")
    assert faults(page) == []

    page.get_by_role("row", name="All cases").first.locator(".gauge").first.click()
    page.get_by_role("button", name="Show all mistakes").click()
    page.wait_for_load_state()
    if (agree := page.get_by_role("button", name="Show the labels")).count():
        agree.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("The judge passes what people fail")
    expect(page.get_by_text("It states the rule that the question asks about.").first).to_be_visible()
