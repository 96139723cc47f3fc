import pytest


@pytest.mark.parametrize("what", ["gold", "labels"])
def test_nothing_to_export_is_said_and_not_downloaded(load, lead, what):
    load("cases", [{"id": "q1", "question": "How many days?"}])
    response = lead.get(f"/data/{what}", follow_redirects=True)
    assert "Content-Disposition" not in response.headers
    assert "nothing to export yet" in response.text
