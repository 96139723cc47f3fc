import re

from annotator.store import tasks
from annotator.team import people
from tests.experts import trace


def links_in(page):
    return re.findall(r"/in/[\w-]+", page.text)


def test_a_name_that_exists_is_refused_on_the_page_and_named_by_the_command(lead, annotator):
    page = lead.post("/team/links", data={"invitee": "Lead"}, follow_redirects=True)
    assert (links_in(page), "in the project already" in page.text) == ([], True)
    assert "Add --lead" in annotator("invite", "Lead", fails=True).stderr
    assert "another link for lead" in annotator("invite", "Lead", "--lead").stderr


def test_reloading_an_invitation_makes_no_other_link(lead, project):
    page = lead.post("/team/links", data={"invitee": "a"}, follow_redirects=True)
    assert (len(links_in(page)), page.request.method) == (1, "GET")
    assert links_in(lead.get(page.request.path)) == []
    assert project.value("select count(*) from links") == 2


def test_a_cookie_is_worthless_after_signing_out(app, lead):
    name = app.config["SESSION_COOKIE_NAME"]
    cookie = lead.get_cookie(name).value
    lead.post("/out")
    lead.set_cookie(name, cookie)
    assert lead.get("/overview").status_code == 401


def test_a_revoked_link_does_not_sign_the_lead_out(lead, project):
    token = people.invite(project, "gone")
    lead.post(f"/team/{people.named(project, 'gone').key}/revoke")
    assert "still signed in as lead" in lead.read(f"/in/{token}")


def test_a_case_that_was_only_shown_moves_to_its_new_specialist(load, expert, sign_in, lead):
    load("run", [trace(slice="tax"), trace("c2")], "--name", "v1")
    a, specialist = expert("a"), sign_in("b")
    assert "in c1" in a.html
    lead.post(f"/team/{specialist.person}/slices", data={"slice": "tax"})
    assert "in c2" in a.open().html


def test_saving_the_tasks_unchanged_changes_nobodys_work(load, expert, lead, project):
    load("run", [trace()], "--name", "v1")
    lead.post("/team/settings", data={"name": "p", "overlap": 1, "overlap_percent": 100})
    a = expert("a").do_evidence().do_answer()
    lead.post(f"/team/{a.client.person}/revoke")
    lead.post(
        "/tasks/chosen", data={"task": [name for name, task in tasks.load(project).items() if task.enabled]}
    )
    assert "a Cannot sign in 1" in lead.read("/team/")
    assert expert("b").questions == []


def test_labels_that_nobody_can_be_asked_again_are_not_said_to_have_gone_back(load, expert, lead):
    load("run", [trace()], "--name", "v1")
    a = expert("a").label("outdated", "yes").do_evidence()
    lead.post(f"/team/{a.client.person}/revoke")
    for task, why in (("outdated", "is a mark"), ("relevance", "cannot sign in")):
        lead.post(f"/tasks/{task}/guideline", data={"text": "New."})
        refused = lead.post(f"/tasks/{task}/send-back")
        assert (refused.status_code, why in refused.text) == (422, True)


def test_a_tasks_question_can_be_changed_and_a_new_meaning_is_asked_again(load, expert, annotator):
    add = ("task", "add", "tone", "--level", "case", "--scale", "bad,good", "--pass", "good", "--question")
    annotator(*add, "Nice?")
    load("run", [trace()], "--name", "v1")
    a = expert("a").label("tone", "good").do_evidence().do_answer()
    assert "--meaning" in annotator(*add, "Is it polite?", fails=True).stderr
    annotator(*add, "Is it polite?", "--meaning", "same")
    assert a.open().questions == []
    annotator(*add, "Is it formal?", "--meaning", "changed")
    assert "Is it formal?" in a.open().html
