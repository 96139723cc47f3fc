"""The loop of calibration, as a lead goes through it."""

from playwright.sync_api import expect

from annotator import api
from tests.browser.axe import faults
from tests.judging.scripted import rightly, says

pytest_plugins = ["tests.judging.scripted"]


def assert_accessible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert faults(page) == []


def test_run_read_the_mistakes_edit_and_compare(visit, answers, server):
    answers(20)
    answers(4, first=21, labelled=False)

    def script(request):
        server.release.wait()
        return (
            rightly(request)
            if "Check every number" in request["messages"][0]["content"]
            else says("supported")
        )

    server.script = script
    page = visit("lead", "/judges/", lead=True)
    page.get_by_role("link", name="New judge").click()
    page.get_by_label("Name").fill("house")
    page.get_by_label("Model").fill("m")
    assert_accessible(page)
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Run…").click()
    expect(page.locator("#plan")).to_contain_text(f"20 requests to {server.address}")
    page.get_by_label("Only where people have labelled").uncheck()
    expect(page.locator("#plan")).to_contain_text("24 requests")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("main")).to_contain_text("0 of 24 items")
    page.route("**/judges/jobs/*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.get_by_text("the job goes on")).to_be_hidden()
    page.unroute("**/judges/jobs/*")
    expect(page.get_by_text("the job goes on")).to_be_visible()
    server.release.set()

    page.get_by_role("link", name="Read its labels").click()
    page.get_by_role("button", name="Set half aside").click()
    page.get_by_role("button", name="Show the labels").click()
    page.get_by_role("link", name="Request and reply").first.click()
    page.get_by_role("link", name="house").click()
    expect(page.locator("main")).to_contain_text("It passed 10 of the 10 items that people failed.")

    page.get_by_role("link", name="Edit as a new version").click()
    page.get_by_label("Rubric").fill(page.get_by_label("Rubric").input_value() + "\nCheck every number.")
    page.get_by_role("button", name="Save, run and compare").click()
    page.wait_for_url("**/calibration/compare*")
    expect(page.locator("main")).to_contain_text("house v2")

    page.get_by_role("link", name="Judges", exact=True).click()
    page.get_by_role("link", name="house v2").click()
    expect(page.locator("ins")).to_have_text("+Check every number.")
    expect(page.locator("main")).to_contain_text("its figures on 10 cases are marked as tuned")
    assert_accessible(page)

    server.script = lambda request: says("supported")
    page.get_by_role("link", name="Recheck…").click()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("status")).to_contain_text("It has clearly turned more lenient.")
    page.get_by_role("link", name="house v2").click()
    expect(page.get_by_role("img", name="Error rates over time")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Take this judge with you").click()
    assert download.value.suggested_filename == "house-v2.judge.json"


def test_a_panel_is_exported_from_calibration_and_rechecked_from_its_page(visit, answers, judge, server):
    answers(24)
    judge()
    judge("--temperature", "1", name="k")
    page = visit("lead", "/judges/", lead=True)
    for name in ("j", "k"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("The panel's name").fill("both")
    page.get_by_role("button", name="Make the panel").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Take this judge with you").click()
    assert api.load_judge(download.value.path()).name == "both"

    server.script = lambda request: says("supported")
    page.get_by_role("link", name="Judges", exact=True).click()
    page.get_by_role("link", name="both").click()
    page.get_by_role("link", name="Recheck…").click()
    expect(page.get_by_text(f"24 requests to {server.address}")).to_have_count(2)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("status").filter(has_text="both")).to_contain_text("It has lost its rule")
    page.get_by_role("link", name="Judges", exact=True).click()
    page.get_by_role("link", name="both").click()
    expect(page.get_by_role("img", name="Error rates over time")).to_be_visible()
    assert_accessible(page)
