import pytest
from playwright.sync_api import expect

from tests.site import steps


@pytest.fixture
def page(site, browse):
    """With the recordings of a volunteer who said the word 14 times."""
    person = site.volunteer(may_publish=True)
    for _ in range(14):
        person.say()
    page = browse(f"{site.url}/mine/", viewport={"width": 360, "height": 720})
    page.get_by_label("Type the 25 digits").fill(person.code)
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#clips li")).to_have_count(14)
    return page


def test_rows_differ_and_every_message_is_beside_its_control_until_it_is_untrue(page):
    assert len(set(page.locator("#clips li").all_inner_texts())) == 14
    page.get_by_role("button", name="Listen: 13.").click()
    expect(page.locator(".playing")).to_contain_text("13. Акылай")
    expect(page.locator(".playing")).to_have_count(0)

    delete = page.get_by_role("button", name="Delete: 14.")
    page.route("**/api/mine/clips/*", lambda route: (route.fetch(), route.abort()), times=1)
    delete.click()
    steps.expect_in_view(page, "No connection", beside=delete)
    delete.click()
    steps.expect_in_view(page, "«14. Акылай» is deleted")
    expect(page.get_by_role("alert")).to_have_count(1)

    choice = page.get_by_label("may also be published")
    choice.click()
    steps.expect_in_view(page, "Your choice is saved", beside=choice)
    page.route("**/api/mine", lambda route: route.fulfill(status=500), times=1)
    choice.click()
    steps.expect_in_view(page, "The server has a fault", beside=choice)
    expect(page.get_by_role("alert")).to_have_count(1)
    expect(choice).not_to_be_checked()


def test_a_withdrawal_whose_answer_is_lost_ends_with_its_receipt(page):
    page.route("**/api/mine", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("button", name="Withdraw and erase all").click()
    confirm = page.get_by_role("button", name="Yes, erase everything")
    confirm.click()
    steps.expect_in_view(page, "No connection", beside=confirm)
    confirm.click()
    expect(page.locator("#receipt")).to_contain_text("Recordings erased: 14.")
