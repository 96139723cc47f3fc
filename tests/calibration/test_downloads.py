import csv
import io
import re
from html import unescape

import pytest

from annotator.blindness import test_split

PAGES = ["", "ranking", "compare", "people", "people/key-points", "scores", "panel", "limits", "report.html"]


def test_every_page_stands_in_an_empty_project_and_is_for_leads(lead, sign_in):
    annotator = sign_in("ann")
    for page in (*PAGES, "figures.csv"):
        assert [client.get(f"/calibration/{page}").status_code for client in (lead, annotator)] == [200, 403]


def test_the_report_needs_no_other_file(demo, lead):
    test_split.decide(demo, draw=False)
    report = lead.get("/calibration/report.html")
    assert "attachment" in report.headers["Content-Disposition"]
    assert not re.search(r"href=|src=|<script|url\(|\bnan\b|\bNone\b", report.text)
    assert all(
        words in report.text for words in ("It can take", "model-labelled", "Gwet's AC1", "@media print")
    )


def test_the_report_and_the_links_keep_to_what_is_in_view(study, lead):
    study.answers(30)
    for name, letters in {"ann": "WC" * 15, "old": "C" * 30, "new": "WC" * 15, "newest": "W" * 30}.items():
        study.say(name, letters)
    old, new = study.key("old"), study.key("new")

    def follow(address, words):
        return unescape(re.search(f'href="([^"]*)">{words}<', lead.get(address).text)[1])

    report = lead.read(follow(f"/calibration/compare?a={old}&b={new}", "Download report"))
    assert "The judge new against" in report and "old → new: new passes fewer bad items" in report
    limits = follow(f"/calibration/?judge={old}", "Limits")
    assert "The judge old against" in lead.read(follow(limits, "Download report"))
    review = follow(f"/calibration/?judge={old}&task=correctness&slice=even", "Review disagreements")
    assert review.endswith(f"judge={old}&task=correctness&slice=even")


def test_the_csv_equals_the_json_and_holds_no_formula(study, lead):
    study.answers(6, slice=lambda case: "=年假")
    for name, letters in {"ann": "CCCWWW", "bob": "CCCWWP", "@judge": "WWWCCW"}.items():
        study.say(name, letters)
    rows = list(csv.DictReader(io.StringIO(lead.get("/calibration/figures.csv").data.decode("utf-8-sig"))))
    assert [(row["judge"], row["slice"]) for row in rows] == [
        (judge, name) for judge in ("'@judge", "") for name in ("", "'=年假")
    ]
    assert float(rows[0]["kappa_low"]) == pytest.approx(study.judge("@judge")["kappa"]["low"])
