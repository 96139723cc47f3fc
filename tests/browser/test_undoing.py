from playwright.sync_api import expect

from annotator.store import cases
from tests.experts import trace


def test_a_lead_undoes_a_wrong_import_from_the_data_page(project, load, expert, visit):
    load("cases", [{"id": "other", "question": "Who signs?"}])
    load("run", [trace()], "--name", "v2")
    expert("ann").open("/label/2").do_evidence()
    page = visit("lead", "/data/", lead=True)
    page.get_by_role("link", name="Past imports").click()
    page.get_by_role("row", name="run.jsonl").get_by_role("link", name="Undo").click()
    expect(page.get_by_text("3 labels that people have given since go with it: ann 3.")).to_be_visible()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("Import 2 is undone.")).to_be_visible()
    expect(page.get_by_role("link", name="Undo")).to_have_count(1)
    assert [case.id for case in cases.load(project)] == ["other"]
    assert len(list(project.path.parent.glob("*.backup"))) == 1
