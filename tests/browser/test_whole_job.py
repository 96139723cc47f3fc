"""The whole job in a browser: from files, through two experts and a ruling, to the gold."""

import json

from playwright.sync_api import expect

from annotator.demo import FOLDER
from tests.browser.keys import press, saved, submit

REASON = "The 2026 policy says 31 March."


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).first.click()


def import_file(lead, name, kind):
    go(lead, "Data")
    lead.locator("input[type=file]").set_input_files(FOLDER / name)
    expect(lead.get_by_role("radio", name=kind)).to_be_checked()
    lead.get_by_role("button", name="Import").click()
    expect(lead.get_by_role("link", name="Back to Data")).to_be_visible()


def invite(lead, name):
    lead.get_by_role("navigation").get_by_text("Settings").click()
    go(lead, "Team")
    lead.locator("input[name=invitee]:visible").fill(name)
    lead.get_by_role("button", name="Make their link").click()
    return lead.locator("#link").inner_text()


def label_the_first_case(page, key_points, correctness):
    expect(page.locator("h1")).to_contain_text("can I carry over")
    page.locator("article", has_text="taken by 31 March").locator("[data-value=complete]").click()
    press(page, "r")
    for text in key_points:
        page.fill("#new-point", text)
        press(page, "Enter")
    saved(page)
    submit(page)
    while page.locator(".claim.current").count():
        page.locator(".question.current .passes").last.click()
    for choice in page.locator("[data-value=covered], [data-value=direct]").all():
        choice.click()
    page.locator(f"[data-task=correctness] [data-value={correctness}]").click()
    submit(page)


def download_gold(lead):
    go(lead, "Data")
    with lead.expect_download() as download:
        lead.get_by_role("button", name="Download the gold").click()
    return {line["id"]: line for line in map(json.loads, download.value.path().read_bytes().splitlines())}


def test_from_the_demos_files_to_gold_that_holds_the_ruling(visit, browser):
    lead = visit("lead", lead=True)
    import_file(lead, "corpus.jsonl", "A corpus")
    import_file(lead, "cases.jsonl", "Cases")
    import_file(lead, "run-baseline.jsonl", "A run")

    for name, key_points, correctness in [
        ("ann", ["At most 5 days carry over."], "correct"),
        ("李明", ["Up to 5 days can carry over.", "三月底前休完"], "wrong"),
    ]:
        with browser.new_page() as expert:
            expert.goto(invite(lead, name))
            label_the_first_case(expert, key_points, correctness)

    go(lead, "Review")
    lead.get_by_role("link", name="Start").click()
    lead.get_by_role("button", name="Merge").click()
    expect(lead.locator("#merged li")).to_have_text(["At most 5 days carry over.", "三月底前休完"])
    lead.get_by_role("link", name="Next").click()
    lead.get_by_role("button", name="Partly right").click()
    expect(lead.locator("#opinions")).to_contain_text("李明")
    lead.fill("#reason", REASON)
    lead.get_by_role("button", name="Next").click()
    expect(lead.get_by_text("All settled.")).to_be_visible()

    go(lead, "Calibration")
    expect(lead.get_by_role("row", name="Passage relevance")).to_contain_text("100%")
    same_grade = lead.get_by_role("row", name="Correctness").get_by_text("0%", exact=True)
    expect(same_grade).to_be_visible()  # a ruling does not make people agree

    gold = download_gold(lead)["carry-over"]
    assert gold["relevant_chunk_ids"] == ["leave-2026-2"]
    assert [point["text"] for point in gold["key_points"]] == ["At most 5 days carry over.", "三月底前休完"]
    (answer,) = gold["answers"]
    assert answer["labels"]["correctness"] == "partial"  # which neither expert had said
    assert (answer["labelled_by"], answer["decided_by"]) == (["ann", "李明"], ["lead"])
