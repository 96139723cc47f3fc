import csv
import io
import re

import pytest

PAGES = ["", "ranking", "compare", "people", "people/key-points", "scores", "sample", "limits", "report.html"]


def test_every_page_stands_in_an_empty_project_and_is_for_leads(lead, sign_in):
    annotator = sign_in("ann")
    for page in (*PAGES, "figures.csv"):
        assert [client.get(f"/calibration/{page}").status_code for client in (lead, annotator)] == [200, 403]


def test_the_report_needs_no_other_file(demo, lead):
    report = lead.get("/calibration/report.html")
    assert "attachment" in report.headers["Content-Disposition"]
    assert not re.search(r"href=|src=|<script|url\(|\bnan\b|\bNone\b", report.text)
    assert all(
        words in report.text for words in ("Trust it on", "model-labelled", "Gwet's AC1", "@media print")
    )


def test_the_csv_equals_the_json_and_holds_no_formula(study, lead):
    study.answers(6, slice=lambda case: "=年假")
    for name, letters in {"ann": "CCCWWW", "bob": "CCCWWP", "@judge": "WWWCCW"}.items():
        study.say(name, letters)
    rows = list(csv.DictReader(io.StringIO(lead.get("/calibration/figures.csv").data.decode("utf-8-sig"))))
    assert [(row["judge"], row["slice"]) for row in rows] == [
        (judge, name) for judge in ("'@judge", "") for name in ("", "'=年假")
    ]
    assert float(rows[0]["kappa_low"]) == pytest.approx(study.judge("@judge")["kappa"]["low"])
