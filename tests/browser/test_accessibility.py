"""axe-core on every page of the demo. Between them, the two passes cover both themes and both languages."""

import pytest

from tests.browser.axe import faults
from tests.routes import routes

SETTINGS = {
    "light, English, desk": {"color_scheme": "light"},
    "dark, Chinese, tablet": {
        "color_scheme": "dark",
        "locale": "zh-CN",
        "viewport": {"width": 820, "height": 1100},
    },
}


@pytest.mark.parametrize("setting", SETTINGS)
def test_no_page_has_a_serious_fault_or_runs_off_the_screen(demo, app, lead, visit, address, setting):
    page, found = visit("lead", lead=True, **SETTINGS[setting]), {}

    page.goto(f"{address}/label/")
    page.keyboard.type("4skr2")
    found["evidence"] = faults(page)
    with page.expect_response(f"{address}/label/1"):
        page.keyboard.press("Control+Enter")
    for endpoint, _, path in routes(app, "GET"):
        response = lead.get(path, follow_redirects=True) if not endpoint.startswith("access.") else None
        if response and b'class="top"' in response.data and response.status_code in (200, 409):
            page.goto(address + path)
            if page.locator("form[action$='/reveal']").count():
                page.click("form[action$='/reveal'] button")
                page.wait_for_load_state()
            found[path] = faults(page)
    assert {name: each for name, each in found.items() if each} == {}
