from playwright.sync_api import expect

from tests.browser.axe import faults


def test_a_changed_fact_is_corrected_and_the_review_undone(load, visit):
    def version(name, **texts):
        load("corpus", [{"id": id, "doc_id": id, "text": t} for id, t in texts.items()], "--version", name)

    def case(question, chunk, quote):
        point = {"text": quote, "terms": [quote], "evidence": [{"chunk_id": chunk, "quote": quote}]}
        return {"question": question, "relevant_chunk_ids": [chunk], "key_points": [point]}

    version("v1", notice="Give 7 days of notice.", leave="Staff get 15 days.")
    load("cases", [case("How much notice?", "notice", "7 days"), case("How much leave?", "leave", "15 days")])
    version("v2", notice="Give 17 days of notice.", leave="Staff get 15 days. Interns get none.")
    page = visit("lead", "/runs/evidence/1", lead=True)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Keep the ticked passages").click()
    expect(page.get_by_text("still says 7")).to_be_visible()
    assert faults(page) == []
    page.get_by_label("Key point").fill("17 days")
    page.get_by_role("button", name="Keep the ticked passages").click()
    page.get_by_role("button", name="Show the labels").click()
    expect(page.locator("mark")).to_have_text("Interns get none.")
    page.get_by_role("button", name="Save as checked").click()
    expect(page.locator("h1")).to_have_text("No evidence waits for review.")
    assert faults(page) == []
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator("h1")).to_contain_text("1 piece of evidence waits")
