import gc

from annotator.model.records import Dossier


def dossiers_alive():
    return sum(type(each) is Dossier for each in gc.get_objects())


def test_a_heavy_page_leaves_no_cases_in_memory(demo, lead, monkeypatch, request):
    monkeypatch.setattr("annotator.web.memory.HEAVY_SECONDS", 0)
    request.addfinalizer(gc.enable)
    gc.disable()
    gc.collect()
    before = dossiers_alive()
    with lead.get("/runs/1") as response:
        assert response.status_code == 200
    assert dossiers_alive() == before
