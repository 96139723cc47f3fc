import logging
import re

import pytest

from annotator.store import raters
from annotator.team import people
from annotator.web.responses import HEADERS
from tests.experts import trace
from tests.routes import crawl, routes

OPEN_TO_ALL = {"static", "access.sign_in", "access.switch_language"}
OPEN_TO_EXPERTS = ("labelling.", "access.sign_out")
CASE_PAGES = {"cases.home", "cases.overview", "cases.index", "cases.new", "cases.show"}


def let_in(app, client):
    walked = sorted(routes(app), key=lambda route: route[0] in ("access.sign_in", "access.sign_out"))
    return {
        endpoint
        for endpoint, method, address in walked
        if endpoint != "access.sign_in" and client.open(address, method=method).status_code not in (401, 403)
    }


@pytest.fixture(autouse=True)
def one_case(load):
    load("run", [trace()], "--name", "v1")


def test_a_stranger_gets_in_nowhere(app):
    assert let_in(app, app.test_client()) <= OPEN_TO_ALL


def test_a_revoked_person_gets_in_nowhere_by_cookie_or_by_link(app, project, lead):
    token, gone = people.invite(project, "gone", lead=True), app.test_client()
    gone.sign_in(token)
    lead.post(f"/team/{gone.person}/revoke")
    assert let_in(app, gone) <= OPEN_TO_ALL
    assert gone.get(f"/in/{token}", follow_redirects=True).status_code == 401


def test_an_expert_reaches_only_labelling_and_cases(app, sign_in):
    reached = let_in(app, sign_in("a")) - OPEN_TO_ALL
    assert {endpoint for endpoint in reached if not endpoint.startswith(OPEN_TO_EXPERTS)} == CASE_PAGES


def test_every_change_needs_the_csrf_token(app, lead):
    del lead.environ_base["HTTP_X_CSRFTOKEN"]
    for _, method, address in routes(app, "POST", "PUT", "PATCH", "DELETE"):
        assert "gone stale" in lead.open(address, method=method).text, address


@pytest.mark.parametrize("as_lead", [False, True])
def test_a_note_is_nowhere_that_another_can_open_before_submitting(app, expert, sign_in, as_lead):
    a = expert("a").label("relevance", "complete", note="CANARY").write_points("CANARY").submit()
    a.label("citation", "full", note="CANARY").label("coverage", "covered").label(
        "correctness", "wrong"
    ).submit()
    a.open("/label/1").label("answerable", "unsure").submit()  # a dispute, so that Review has an item
    scout = sign_in("scout", lead=True)
    found = {
        address: b"CANARY" in page.data
        for _endpoint, address, page in crawl(scout)
        if "/label/" not in address
    }
    assert sum(found.values()) > 3
    other = sign_in("b", lead=as_lead)
    scout.post("/team/settings", data={"name": "p", "overlap": 3, "overlap_percent": 100})
    for address in {
        *found,
        *(address for endpoint, _, address in routes(app, "GET") if endpoint != "access.sign_in"),
    }:
        for headers in ({}, {"HX-Request-Type": "partial"}):
            response = other.get(address, headers=headers, follow_redirects=True)
            assert b"CANARY" not in response.data, address
            assert response.status_code < 500, address
            assert response.headers["Content-Security-Policy"] == HEADERS["Content-Security-Policy"]


def test_a_link_is_not_stored_logged_or_left_in_the_address(app, project, lead, caplog, monkeypatch):
    token = re.search(
        r"/in/([\w-]+)", lead.post("/team/links", data={"invitee": "a"}, follow_redirects=True).text
    )[1]
    response = app.test_client().get(f"/in/{token}")
    assert (response.status_code, token in str(response.headers)) == (302, False)
    assert not any(token.encode() in path.read_bytes() for path in project.path.parent.glob("project.db*"))

    monkeypatch.setattr(raters, "by_link", lambda project, link, session="": (link and 1 / 0) or None)
    app.testing = False
    with caplog.at_level(logging.DEBUG):
        assert app.test_client().get(f"/in/{token}").status_code == 500
    assert "ZeroDivisionError" in caplog.text
    assert token not in caplog.text


def test_the_cookie_and_redirects_keep_a_path_prefix(app, project):
    response = app.test_client().get(
        f"/in/{people.invite(project, 'a')}", base_url="http://localhost/tools/gold"
    )
    assert response.location == "/tools/gold/"
    assert "HttpOnly; Path=/tools/gold; SameSite=Lax" in response.headers["Set-Cookie"]


@pytest.mark.parametrize(
    "page", ["//example.org", "/\\example.org", "https://example.org", "/\t/example.org"]
)
def test_a_redirect_stays_on_this_site(lead, page):
    assert lead.get("/language/zh", query_string={"page": page}).location == "/"


def test_a_lead_cannot_revoke_themselves(lead):
    assert lead.post(f"/team/{lead.person}/revoke").status_code == 422


def test_the_command_prints_a_link_that_opens_the_next_case(app, annotator):
    link = annotator("invite", "李医生").stdout.strip()
    assert (
        "How long is the leave"
        in app.test_client().get(link[link.index("/in/") :], follow_redirects=True).text
    )


@pytest.mark.parametrize("key", ["99", "9" * 30])
def test_a_key_that_names_nothing_breaks_no_route(app, lead, key):
    for endpoint, method, address in routes(app):
        if not endpoint.startswith("access."):
            assert lead.open(address.replace("/1", f"/{key}"), method=method).status_code < 500, address
