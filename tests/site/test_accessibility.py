import pytest
from playwright.sync_api import expect

from tests.needs import ROOT
from tests.site import steps
from tests.site.test_recorder import WORDS

AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_public_screen_has_a_violation_or_scrolls_sideways_on_a_phone(site, browse, scheme):
    if not AXE.exists():
        pytest.skip("needs axe-core: npm ci")
    page = browse(site.url, WORDS, color_scheme=scheme, script=AXE.read_text())

    def check():
        page.wait_for_function("() => !document.getAnimations().length")
        found = page.evaluate("axe.run().then(r => r.violations.map(v => [v.id, v.nodes.map(n => n.html)]))")
        assert found == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    check()
    for path in ("/nowhere/", "/releases/", "/mine/", "/demo/akylay/model/", "/demo/"):
        page.goto(site.url + path)
        check()
    page.get_by_role("button", name="Start the microphone").click()
    page.get_by_role("button", name="It missed the word").click()
    check()
    page.goto(f"{site.url}/c/akylay/")
    page.get_by_text("About you").click()
    check()
    steps.agree(page)
    steps.record_until(page, 2)
    expect(page.locator("#code")).to_be_visible()
    check()
    while page.get_by_role("button", name="Skip").is_visible():
        page.get_by_role("button", name="Skip").click()
    expect(page.locator("#campaign-progress")).to_be_visible()
    check()
    page.get_by_role("button", name="Next person").click()
    check()
    page.get_by_role("link", name="My recordings").click()
    check()
    page.get_by_role("button", name="Yes, it is me").click()
    expect(page.locator("#clips li").first).to_be_visible()
    check()
    page.get_by_role("button", name="Withdraw and erase all").click()
    check()
