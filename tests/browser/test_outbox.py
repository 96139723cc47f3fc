"""Nothing is lost when the network, the server or the sign-in fails."""

import pytest
from playwright.sync_api import expect

from annotator.model.key_points import working_list
from annotator.store import dossiers
from annotator.team import people
from tests.browser.keys import press, saved, submit
from tests.experts import trace


@pytest.fixture
def page(load, visit):
    load("run", [trace(chunks=1)], "--name", "v1")
    return visit("a")


def history(project):
    return [label.value for label in dossiers.one(project, 1).labels]


def test_a_choice_made_during_a_slow_save_shows_at_once_and_wins(project, page, network):
    with network.holding("/changes"):
        press(page, "1", "ArrowUp", "2")
        expect(page.locator("[data-passage] [aria-pressed=true]")).to_have_attribute("data-value", "topical")
        assert history(project) == []
    saved(page)
    assert history(project) == ["irrelevant", "topical"]


@pytest.mark.parametrize("status", [None, 500])
def test_work_outlasts_a_failing_server_and_a_reload(project, page, network, gold_of, status):
    with network.failing("/changes", status):
        press(page, "4", "k")
        page.keyboard.type("One day\n")
        press(page, "Control+Enter")
        expect(page.locator("#status")).to_contain_text("Not saved or submitted")

        page.reload()
        expect(page.locator("#status")).to_contain_text("Not saved")
        expect(page.locator("[data-passage] [aria-pressed=true]")).to_have_attribute("data-value", "complete")
        expect(page.locator(".point [name=text]")).to_have_value("One day")
        assert history(project) == []
    page.wait_for_url("**/label/1/1")
    assert gold_of("relevance") == ["complete"]


def test_work_outlasts_a_lapsed_sign_in_and_is_never_saved_as_someone_else(project, page, address, gold_of):
    page.context.clear_cookies()
    press(page, "4")
    expect(page.locator("#status")).to_contain_text("your sign-in has lapsed")

    tab = page.context.new_page()
    tab.goto(f"{address}/in/{people.invite(project, 'b')}")
    # A retry that was under way during that sign-in is turned down otherwise.
    with page.expect_response(lambda response: response.url.endswith("/changes") and response.status == 403):
        press(page, "Control+Enter")
    assert history(project) == []

    tab.goto(f"{address}/in/{people.invite(project, 'a')}")
    page.wait_for_url("**/label/1/1")
    assert gold_of("relevance") == ["complete"]


def test_in_two_tabs_the_later_change_wins_and_both_are_kept(project, page, gold_of):
    tab = page.context.new_page()
    tab.goto(page.url)
    press(page, "3")
    saved(page)
    press(tab, "4")
    submit(tab)
    assert history(project)[:2] == ["partial", "complete"]
    assert gold_of("relevance") == ["complete"]


def test_a_second_tab_erases_neither_a_grade_nor_a_key_point(project, page, gold_of):
    tab = page.context.new_page()
    tab.goto(page.url)
    page.keyboard.type("4kFirst\n")
    saved(page)
    tab.keyboard.type("nA note\nkSecond\n")
    saved(tab)
    submit(page)
    working = working_list(dossiers.one(project, 1))
    assert (gold_of("relevance"), working.expected_answer) == (["complete"], "Second\nFirst")
    assert [point.text for point in working.points] == ["Second", "First"]


def test_the_later_change_wins_though_the_clock_went_back(project, page, network):
    with network.failing("/changes", 500):
        press(page, "1")
        page.clock.set_fixed_time("2001-01-01")
        page.reload()
        page.locator("[data-value=partial]").first.click()
    saved(page)
    assert history(project) == ["irrelevant", "partial"]


def test_an_unsent_label_never_lands_on_other_text_and_its_refusal_stays_until_read(
    project, page, network, address
):
    with network.failing("/changes", 500):
        press(page, "4")
        with project.writing():  # as after a restore and another import
            project.execute("update chunks set text = 'Other words.', hash = 'other'")
        page.reload()
        expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    expect(page.locator("#status")).to_have_attribute("data-state", "refused")
    page.goto(f"{address}/cases")
    expect(page.get_by_role("alertdialog")).to_contain_text("How long is the leave in c1? Your work on this")
    page.get_by_role("button", name="OK", exact=True).click()
    expect(page.get_by_role("alertdialog")).to_have_count(0)
    assert history(project) == []
