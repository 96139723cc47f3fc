"""What a release has stored opens whole in every later one.

Each file in releases/ was written by its release: the demo after some work, with its gold frozen as the
release "kept". The JSON beside it holds what that release said of it.
"""

import json
import lzma
from pathlib import Path

import pytest

from annotator import calibration, exporting
from annotator.blindness import test_split
from annotator.calibration import limits
from annotator.review import queues
from annotator.store import Project, checks, judges, runs
from tests.routes import crawl

RELEASES = Path(__file__).parent / "releases"
RENAMED = {"decisions": "rulings", "reveals": "exposures", "seats": "assignments", "judge_runs": "judge_jobs"}


@pytest.fixture
def project(tmp_path, release):
    path = tmp_path / "project.db"
    path.write_bytes(lzma.decompress((RELEASES / f"{release}.db.xz").read_bytes()))
    opened = Project(path)
    yield opened
    opened.close()


@pytest.fixture
def kept(release):
    return json.loads((RELEASES / f"{release}.json").read_text())


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_every_row_is_there(project, kept):
    assert {name: project.value(f"select count(*) from {RENAMED.get(name, name)}") for name in kept} == kept


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_backup_is_made_before_the_format_changes(project):
    (backup,) = project.path.parent.glob("*.backup")
    assert b"CREATE TABLE reveals" in backup.read_bytes()


@pytest.mark.parametrize("release", ["0.1.0", "0.1.0-tuned", "0.2.0"])
def test_the_gold_is_the_same(project):
    assert exporting.gold(project).content == exporting.gold(project, release="kept").content


@pytest.mark.parametrize("release", ["0.1.0-tuned"])
def test_the_split_the_samples_and_what_judges_were_tuned_on_are_the_same(project, kept):
    def fields(item):
        return [item.task, item.case, *item.place]

    report = calibration.report(project)
    assert sorted(test_split.hidden_cases(project)) == kept["test_split"]
    assert [check.cases for check in checks.of_run(project, runs.required(project, "hybrid").key)] == [
        kept["sample"]
    ]
    drawn = [fields(entry.item) for entry in queues.all_entries(project) if entry.queue == "spot_check"]
    assert [item for item in drawn if item in kept["spot_check"]] == kept["spot_check"] != []
    assert {item[0] for item in drawn if item not in kept["spot_check"]} == {"faithfulness"}  # reviewed since
    assert fields(judges.load(project)[1].rubric.examples[0].item) == kept["example"]
    assert limits.load(project) == {("support", "multi-hop"): 0.1}
    assert kept["excluded"] == {
        f"{report.raters[judge].name} {task}": [sorted(cases.left_out), sorted(cases.tuned_on)]
        for (judge, task), cases in report.exclusions_by_judge.items()
    }
    assert kept["errors"] == {
        f"{row['judge']} {row['task']}": [
            row[side][n] for side in ("false_pass", "false_fail") for n in ("errors", "of")
        ]
        for row in report.as_json()["judges"]
        if row["slice"] is None
    }


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_every_page_opens(project, lead):
    test_split.decide(project, draw=True)
    pages = list(crawl(lead))
    assert [(address, page.status) for _endpoint, address, page in pages if page.status_code != 200] == []
    assert len({endpoint for endpoint, _address, _page in pages}) > 40
