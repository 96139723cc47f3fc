"""What a release has stored opens whole in every later one.

Each file in releases/ is the demo after some work, with its gold frozen as the release "kept". The JSON
beside it counts its rows.
"""

import json
import lzma
from pathlib import Path

import pytest

from annotator import exporting
from annotator.store import Project
from tests.routes import routes

RELEASES = Path(__file__).parent / "releases"


@pytest.fixture(params=["0.1.0"])
def release(request):
    return request.param


@pytest.fixture
def project(tmp_path, release):
    path = tmp_path / "project.db"
    path.write_bytes(lzma.decompress((RELEASES / f"{release}.db.xz").read_bytes()))
    opened = Project(path)
    yield opened
    opened.close()


def test_every_row_is_there_and_the_gold_is_the_same(project, release):
    counts = json.loads((RELEASES / f"{release}.json").read_text())
    assert {table: project.value(f"select count(*) from {table}") for table in counts} == counts
    assert exporting.gold(project).content == exporting.gold(project, release="kept").content


def test_every_page_opens(app, lead):
    for endpoint, _, address in routes(app, "GET"):
        if not endpoint.startswith("access."):
            lead.post("/reveal", data={"page": address})
            assert lead.get(address).status_code < 500, address
