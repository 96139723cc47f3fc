"""The Team, Tasks and Cases pages, with reloads, old tabs and a second lead."""

import pytest
from playwright.sync_api import expect

from annotator.store import cases, tasks
from tests.experts import trace

PHONE = {"viewport": {"width": 390, "height": 780}}


@pytest.fixture(autouse=True)
def two_cases(load):
    load("run", [trace(slices=["Health, Safety and Environment"]), trace("c2")], "--name", "v1")


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def test_a_link_is_made_once_and_revoked_only_after_confirming(visit, project):
    page = visit("lead", "/team/", lead=True, **PHONE)
    page.get_by_label("Their name").fill("LEAD")
    press(page, "Make their link")
    expect(page.get_by_role("alert")).to_contain_text("is in the project already")

    page.get_by_label("Their name").fill("李医生")
    page.get_by_role("button", name="Make their link").dblclick()
    link = page.locator("#link").inner_text()
    page.reload()
    expect(page.locator("#link, [role=alert]")).to_have_count(0)
    assert project.value("select count(*) from links") == 2

    expect(page.get_by_text("Revoke")).to_be_in_viewport()
    page.get_by_text("Revoke").click()
    assert project.value("select count(*) from links") == 2
    press(page, "Yes, do it")
    expect(page.get_by_role("status")).to_contain_text("can no longer sign in")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("You are still signed in as lead")


def test_an_old_tab_does_not_undo_another_leads_tasks_or_guideline(visit, lead, project, address):
    page = visit("other", "/tasks/", lead=True)
    lead.post("/tasks/chosen", data={"task": "location"})
    page.get_by_label("Outdated").uncheck()
    press(page, "Ask the ticked tasks")
    expect(page.get_by_role("status")).to_be_visible()
    assert [name for name, task in tasks.load(project).items() if not task.enabled] == ["outdated"]

    page.goto(f"{address}/tasks/support/guideline")
    lead.post("/tasks/support/guideline", data={"text": "Theirs."})
    page.get_by_label("Guideline").fill("Mine.")
    press(page, "Save as a new version")
    expect(page.get_by_role("alert")).to_contain_text("Someone has saved a newer version")
    expect(page.get_by_text("Theirs.")).to_be_visible()
    press(page, "Save as a new version")
    expect(page.get_by_role("status")).to_contain_text("The guideline is saved")
    assert tasks.load(project)["support"].guideline == "Mine."


def test_cases_keep_their_slices_and_are_retired_and_restored_from_the_list(visit, project, address):
    page = visit("lead", "/cases/1", lead=True, **PHONE)
    press(page, "Save the slices")
    expect(page.get_by_role("status")).to_be_visible()
    assert cases.slices(project) == ["Health, Safety and Environment"]

    page.goto(f"{address}/cases")
    press(page, "Retire the ticked cases")
    expect(page.get_by_role("alert")).to_contain_text("Tick at least one case")
    page.get_by_label("c1", exact=True).check()
    press(page, "Retire the ticked cases")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Any state").select_option("retired")
    page.get_by_label("c1", exact=True).check()
    press(page, "Restore the ticked cases")
    expect(page.get_by_role("status")).to_contain_text("1 case is in use")
    assert cases.retired(project) == []
