"""What makes a page unfit for some of its users."""

from axe_playwright_python.sync_playwright import Axe


def faults(page):
    """axe-core's serious and critical findings, and a page that runs off the screen."""
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [
        (f["id"], f["nodes"][0]["html"][:150]) for f in found if f["impact"] in ("serious", "critical")
    ]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [*serious, "wider than the screen"] if too_wide else serious
