"""From a log to cases, on the pages."""

from playwright.sync_api import expect

from annotator.demo import FOLDER
from annotator.store import cases


def test_a_lead_filters_a_log_and_picks_cases_from_it(annotator, visit, project):
    annotator("import", "log", FOLDER / "log-october.jsonl", "--name", "october")
    page = visit("lead", "/logs/", lead=True)
    page.get_by_role("link", name="october").click()
    page.get_by_label("Any field").select_option("channel")
    page.get_by_label("Its value").select_option("portal")
    page.get_by_label("Any feedback").select_option("disliked")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("button", name="Make cases")).to_be_disabled()
    page.get_by_label("All on this page").check()
    page.get_by_label("Slices for the ticked ones").fill("complaint")
    page.get_by_role("button", name="Make cases of the ticked ones (2)").click()
    expect(page.get_by_role("link", name="A case already")).to_have_count(2)

    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name="Pick cases").click()
    page.get_by_role("spinbutton").fill("6")
    page.get_by_role("button", name="Propose", exact=True).click()
    expect(page.locator("[name=trace]")).to_have_count(6)
    page.locator("[name=trace]").first.uncheck()
    page.get_by_role("button", name="Make cases of the ticked ones (5)").click()
    expect(page.get_by_role("status").filter(has_text="5 cases are made.")).to_be_visible()
    assert [case.slices for case in cases.load(project)] == [["complaint"]] * 2 + [[]] * 5
