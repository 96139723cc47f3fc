"""What an expert does on the labelling page."""

from playwright.sync_api import expect

expect.set_options(timeout=15_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#status")).to_have_attribute("data-state", "saved")


def submit(page):
    before = page.url
    press(page, "Control+Enter")
    page.wait_for_url(lambda address: address != before)


def select(page, words, nth=0):
    page.evaluate(
        """([words, nth]) => {
            const nodes = [...document.querySelectorAll(".passage *")].flatMap((e) => [...e.childNodes]);
            const node = nodes.filter((node) => node.data?.includes(words))[nth];
            const start = node.data.indexOf(words);
            getSelection().setBaseAndExtent(node, start, node, start + words.length);
        }""",
        [words, nth],
    )
