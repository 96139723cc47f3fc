"""Every page and message is in English and in Simplified Chinese."""

import re
import tomllib
from pathlib import Path

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po
from playwright.sync_api import expect

from annotator.web.templating import prose
from tests.browser.keys import press, saved, submit
from tests.experts import trace

ROOT = Path(__file__).parent.parent
CHINESE = {"Accept-Language": "zh-CN"}


@pytest.fixture(scope="module")
def catalog():
    with (ROOT / "annotator/locale/zh.po").open("rb") as file:
        return [message for message in read_po(file) if message.id]


def forms(text):
    """A message's singular and plural, or its only form."""
    return (text,) if isinstance(text, str) else tuple(text)


def messages_in_the_source():
    mappings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["babel"]["mappings"]
    found = extract_from_dir(
        ROOT,
        [(mapping["pattern"], mapping["method"]) for mapping in mappings],
        {mapping["pattern"]: mapping for mapping in mappings},
        DEFAULT_KEYWORDS,
    )
    return {forms(message)[0] for _file, _line, message, *_ in found}


def test_the_catalog_holds_exactly_the_messages_in_the_source(catalog):
    assert {forms(message.id)[0] for message in catalog} == messages_in_the_source(), "Run `make messages`."


def test_every_message_is_translated_with_its_placeholders_and_code(catalog):
    def fixed_parts(text):
        return sorted(re.findall(r"%\(\w+\)[.\d]*[a-z]|%%?|`.*?`|\*\*|\n", text))

    for message in catalog:
        (chinese,) = forms(message.string)
        assert chinese and not message.fuzzy, message.id
        assert fixed_parts(chinese) == fixed_parts(forms(message.id)[-1]), message.id


def test_bold_text_renders_beside_chinese_punctuation(catalog):
    marked = [message.string for message in catalog if "**" in message.id]
    assert marked
    assert [text for text in marked if "**" in prose(text)] == []


@pytest.mark.parametrize(
    ("accepted", "tag", "words"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh-Hans", "退出登录"),
        ("zh-TW", "zh-Hans", "退出登录"),
        ("fr,zh;q=0.5", "zh-Hans", "退出登录"),
        ("en-GB,zh-CN;q=0.9", "en", "Sign out"),
        ("fr", "en", "Sign out"),
    ],
)
def test_pages_follow_the_browsers_language(lead, accepted, tag, words):
    page = lead.get("/overview", headers={"Accept-Language": accepted}).text
    assert f'<html lang="{tag}">' in page
    assert words in page


def test_the_switch_outranks_the_browser_for_that_person_alone(lead, sign_in):
    other = sign_in("a")
    lead.get("/language/zh")
    assert "退出登录" in lead.get("/overview", headers={"Accept-Language": "en"}).text
    assert "Sign out" in other.get("/overview").text
    lead.get("/language/en")
    assert "Sign out" in lead.get("/overview", headers=CHINESE).text


def test_a_workflows_error_is_in_chinese(lead):
    response = lead.post(f"/team/{lead.person}/revoke", headers=CHINESE, follow_redirects=True)
    assert "不能撤销您自己的访问权限。" in response.text


def test_a_forms_error_is_in_chinese(lead):
    typed = {"name": "", "overlap": 2, "overlap_percent": 100}
    assert "该字段是必填字段" in lead.post("/team/settings", data=typed, headers=CHINESE).text


def test_an_expert_labels_a_case_in_chinese(load, visit, gold_of):
    load("run", [trace(chunks=1)], "--name", "v1")
    page = visit("a", locale="zh-CN")
    page.locator(".question").get_by_text("完整答案").first.click()
    saved(page)
    expect(page.locator("#status")).to_contain_text("已保存")
    submit(page)
    expect(page.get_by_role("group", name="被引用的来源支持这条陈述吗？")).to_be_visible()
    press(page, "3", "3")
    submit(page)

    expect(page.get_by_text("您已完成 1 个用例")).to_be_visible()
    assert (gold_of("relevance"), gold_of("correctness")) == (["complete"], ["correct"])
