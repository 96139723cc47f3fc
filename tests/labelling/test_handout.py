from concurrent.futures import ThreadPoolExecutor

import pytest

from annotator.store import assignments
from tests.experts import Expert, trace


@pytest.fixture(autouse=True)
def three_cases(load):
    load("run", [trace("c1"), trace("c2", slice="legal"), trace("c3")], "--name", "v1")


def cases_done_by(person):
    done = []
    while person.questions:
        done.append(person.address)
        person.do_evidence().do_answer()
    return [int(address.rsplit("/", 1)[1]) for address in done]


def test_one_person_can_do_it_all_and_a_third_is_not_needed(expert):
    assert [cases_done_by(expert(name)) for name in "abc"] == [[1, 2, 3], [1, 2, 3], []]


def test_three_who_ask_at_once_do_not_all_get_the_same_case(sign_in):
    people = [Expert(sign_in(name)) for name in "abc"]
    with ThreadPoolExecutor(3) as pool:
        addresses = sorted(person.address for person in pool.map(Expert.open, people))
    assert addresses == ["/label/1", "/label/1", "/label/2"]


def test_only_the_chosen_share_gets_a_second_person(lead, expert):
    lead.post("/team/settings", data={"name": "HR", "overlap": 2, "overlap_percent": 30})
    assert [len(cases_done_by(expert(name))) for name in "ab"] == [3, 1]


def test_a_slice_goes_to_its_specialist_first_and_to_nobody_else(lead, sign_in, expert):
    lead.post(f"/team/{sign_in('lawyer').person}/slices", data={"slice": "legal"})
    assert cases_done_by(expert("a")) == [1, 3]
    assert cases_done_by(expert("lawyer")) == [2, 1, 3]


def test_a_revoked_persons_case_goes_to_another(lead, expert):
    gone, _stays = expert("a"), expert("b")
    lead.post(f"/team/{gone.client.person}/revoke")
    assert expert("c").address == "/label/1"


def test_a_case_that_was_never_begun_goes_to_another_in_time(expert, monkeypatch):
    expert("a").label("answerable", "yes")
    expert("b")
    monkeypatch.setattr(assignments, "IDLE_SECONDS", -5)
    assert expert("c").address == "/label/1"
    monkeypatch.undo()
    assert expert("d").address == "/label/2"


def test_a_later_run_that_is_asked_brings_work_and_withdraws_no_gold(load, annotator, expert, gold_of):
    a = expert("a")
    cases_done_by(a)
    load("run", [trace("c1", chunks=3, answer="Ten days.")], "--name", "v2")
    annotator("ask", "v2")
    assert gold_of("relevance") == ["complete", "complete"]
    unanswered = [q for q in a.open().questions if q["item"][0] == "relevance" and not q["value"]]
    assert len(unanswered) == 1
    assert a.do_evidence().address == "/label/1/4"


def test_a_change_costs_only_the_cases_with_new_work_their_place_among_the_done(load, annotator, expert):
    person = expert("a")
    cases_done_by(person)
    load("run", [trace("c1", answer="Ten days.")], "--name", "v2")
    annotator("ask", "v2")
    annotator("run", "restore", "v2")  # which has every case looked at again
    assert "2 of 3 cases done" in person.open().html
