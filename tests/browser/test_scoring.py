from playwright.sync_api import expect

from tests.browser.axe import faults
from tests.browser.keys import press, submit
from tests.experts import trace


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


def test_a_check_is_drawn_by_its_button_and_an_expert_s_labels_correct_the_judge(load, visit, monkeypatch):
    monkeypatch.setattr("annotator.team.checks.USUAL_SIZE", 10)
    load("log", [trace(f"c{n}") for n in range(12)], "--name", "may")
    said = [{"case_id": f"c{n}", "claim": 1, "label": "supported"} for n in range(12)]
    load("labels", said, "--as", "judge", "--rater", "gpt", "--run", "may", "--task", "support")
    page = visit("lead", "/runs/1", lead=True, viewport={"width": 390, "height": 800})
    row = page.locator(".figures li", has_text="Faithfulness")
    expect(row).to_contain_text("a judge's figure")
    page.get_by_role("button", name="Draw").click()
    expect(row).to_contain_text("waits for people's labels on 10 cases")
    ann = visit("ann")
    for key in "4444111111":
        press(ann, key)
        submit(ann)
    page.reload()
    expect(row.locator(".value b")).to_have_text("0.40")
    expect(row).to_contain_text("corrected by a check")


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
