from playwright.sync_api import expect

from tests.browser.axe import faults


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()
    if (asked := page.get_by_role("button", name="Show the labels")).count():
        asked.click()
        page.wait_for_load_state()


def test_from_the_conclusion_to_a_trace_and_a_comparison(demo, visit):
    page = visit("lead", "/runs/1", lead=True, viewport={"width": 820, "height": 1100})
    expect(page.locator("h1")).to_contain_text("most often")
    assert faults(page) == []
    follow(page, "Evidence never retrieved")
    follow(page, "VPN-4031")
    expect(page.locator("tr", has_text="never retrieved")).to_contain_text("certificate has expired")
    page.emulate_media(color_scheme="dark")
    assert faults(page) == []
    follow(page, "Runs")
    expect(page.locator(".trends figure").first).to_contain_text("nDCG@5")
    assert faults(page) == []
    follow(page, "with baseline")
    expect(page.locator("h1")).to_contain_text("Clearly better")
    assert faults(page) == []
    follow(page, "that got worse")
    expect(page.locator("article").first).to_contain_text("→")
    assert faults(page) == []


def test_split_evidence_is_tied_to_both_its_parts(load, visit):
    parts = ["Staff get fifteen days of leave.", "Five of them carry over."]
    load("corpus", [{"id": "a", "doc_id": "leave", "text": " ".join(parts)}], "--version", "v1")
    load("cases", [{"question": "How much leave?", "relevant_chunk_ids": ["a"]}])
    load("corpus", [{"id": n, "doc_id": "leave", "text": t} for n, t in enumerate(parts)], "--version", "v2")
    page = visit("lead", "/runs/evidence/", lead=True)
    follow(page, "Start")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    assert faults(page) == []
    page.get_by_role("button", name="Keep the ticked passages").click()
    expect(page.locator("h1")).to_have_text("No evidence waits for review.")
