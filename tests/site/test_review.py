"""The review page, on a connection that fails now and then."""

import pytest
from playwright.sync_api import expect

from tests.site import steps
from tests.waiting import wait_for


@pytest.fixture
def page(site, browse):
    site.query("UPDATE corpus_clip SET review = 'accepted'")
    person = site.volunteer()
    for _ in range(4):
        person.say()
    wait_for(lambda: not site.count("corpus_clip WHERE score IS NULL"))
    page = browse("about:blank", viewport={"width": 360, "height": 720})
    steps.log_in(page, site)
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator("#pending")).to_have_text("Waiting: 4")
    return page


def accept(page, *, leaving):
    clip = int(page.locator("#clip").get_attribute("data-id"))
    page.keyboard.press("a")
    expect(page.locator("#pending")).to_have_text(f"Waiting: {leaving}")
    return clip


def test_a_failed_undo_is_tried_again_on_the_same_clip_even_after_a_reload(site, page):
    def reviews():
        return [site.query(f"SELECT review FROM corpus_clip WHERE id = {clip}")[0][0] for clip in (first, second)]

    first, second = accept(page, leaving=3), accept(page, leaving=2)
    page.route("**/undo/", lambda route: route.abort())
    page.keyboard.press("u")
    expect(page.locator("#problem")).to_contain_text("That was not saved")
    expect(page.locator("#problem")).to_be_in_viewport(ratio=1)
    page.unroute("**/undo/")
    page.reload()
    expect(page.locator("#undo")).to_be_enabled()
    page.keyboard.press("u")
    expect(page.locator("#clip")).to_have_attribute("data-id", str(second))
    expect(page.locator("#done")).to_contain_text("Undone")
    assert reviews() == ["accepted", "pending"]

    page.route("**/decide/", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.locator("#problem")).to_contain_text("That was not saved")
    page.keyboard.press("u")
    expect(page.locator("#problem")).to_contain_text("nothing to undo")
    assert reviews() == ["accepted", "pending"]


def test_blocking_asks_first_says_what_it_did_and_can_be_undone(site, page):
    for key in ("y", "b", "b", "Escape", "y", "b"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Yes, block them")).to_be_in_viewport()
    assert not site.count("corpus_speaker WHERE blocked")
    page.keyboard.press("y")
    expect(page.locator("#done")).to_have_text("That speaker is blocked and can record no more. Clips rejected: 4.")
    page.keyboard.press("u")
    expect(page.locator("#pending")).to_have_text("Waiting: 4")
    assert not site.count("corpus_speaker WHERE blocked")
