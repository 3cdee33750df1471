"""One person records and walks away, and another picks the phone up."""

import base64
import json
import uuid

import pytest
from playwright.sync_api import expect

from tests.site import steps
from tests.site.test_recorder import WORDS
from tests.volunteers import new_take
from tests.waiting import wait_for

MINUTE_MS = 60_000


@pytest.fixture
def phone(site, browse):
    site.query("DELETE FROM corpus_clip")
    return browse(f"{site.url}/c/akylay/", WORDS, service_workers="block")


def enrol(phone, *, own_phone=False):
    """Returns their code, with the recorder paused."""
    phone.locator("#own-phone").set_checked(own_phone)
    steps.agree(phone)
    phone.get_by_role("button", name="Pause").click()
    expect(phone.locator("#code")).to_be_in_viewport(ratio=1)
    return phone.locator("#code").text_content()


def wait_minutes(phone, minutes):
    phone.clock.set_system_time((phone.evaluate("Date.now()") + minutes * MINUTE_MS) / 1000)


def holds(phone, code):
    return code in phone.content() + phone.url + phone.evaluate("JSON.stringify([localStorage, sessionStorage])")


def mine(site, code):
    return site.http.get("/api/mine", headers={"Authorization": f"Bearer {code}"}).json()


def test_someone_else_never_sees_the_code_and_queued_takes_stay_their_speakers(site, phone):
    phone.route("**/api/takes/*", lambda route: route.abort())
    steps.agree(phone)
    steps.record_until(phone, 2)
    first_takes, first_code = steps.takes_kept(phone), phone.locator("#code").text_content()
    phone.reload()
    expect(phone.get_by_role("heading", name="Welcome back")).to_be_visible()
    assert first_code not in phone.content()
    phone.get_by_role("button", name="I am someone else").click()
    expect(phone.get_by_label("I am 18 or older")).not_to_be_checked()
    assert not holds(phone, first_code)
    steps.agree(phone)
    steps.record_until(phone, 2)
    phone.unroute("**/api/takes/*")
    steps.expect_all_sent(phone)
    second_takes, second_code = steps.takes_kept(phone), phone.locator("#code").text_content()
    assert [len(mine(site, code)["clips"]) for code in (first_code, second_code)] == [first_takes, second_takes]

    # The first comes back to withdraw.
    phone.get_by_role("link", name="My recordings").click()
    expect(phone.get_by_text("Is that you?")).to_be_visible()
    expect(phone.locator("#clips li")).to_have_count(0)
    phone.get_by_role("button", name="I am someone else").click()
    assert not holds(phone, second_code)
    phone.get_by_label("Type the 25 digits").fill(first_code)
    phone.get_by_role("button", name="Open").click()
    phone.get_by_role("button", name="Withdraw and erase all").click()
    phone.get_by_role("button", name="Yes, erase everything").click()
    expect(phone.locator("#receipt")).to_be_visible()
    assert site.count("corpus_clip") == len(mine(site, second_code)["clips"]) == second_takes


def test_ten_idle_minutes_end_a_visit_on_every_page(site, phone):
    code = enrol(phone)
    wait_minutes(phone, 9)
    phone.get_by_role("link", name="My recordings").click()
    phone.get_by_role("button", name="Yes, it is me").click()
    wait_minutes(phone, 9)
    phone.get_by_role("button", name="Withdraw and erase all").click()
    expect(phone.locator("#withdraw-confirm")).to_be_enabled()
    wait_minutes(phone, 11)
    phone.evaluate("document.getElementById('withdraw-confirm').click()")  # before any timer has run
    expect(phone.get_by_text("Lost your code?")).to_be_visible()
    assert not holds(phone, code)

    phone.goto(f"{site.url}/c/akylay/")
    phone.get_by_role("button", name="Yes, continue").click()
    steps.record_until(phone, 2)
    steps.expect_all_sent(phone)
    assert not holds(phone, code)
    assert len(mine(site, code)["clips"]) == steps.takes_kept(phone)
    wait_minutes(phone, 11)
    expect(phone.get_by_role("heading", name="Welcome back")).to_be_visible()


def test_a_phone_that_is_theirs_alone_keeps_the_code_but_not_a_typed_one_open(site, phone):
    code = enrol(phone, own_phone=True)
    wait_minutes(phone, 3 * 24 * 60)
    phone.goto(f"{site.url}/mine/")
    expect(phone.locator("#count")).to_have_text("Recordings: 0")

    guest = site.volunteer(version=site.count("campaigns_consenttext"))
    guest.say()
    phone.get_by_role("button", name="Use another code").click()
    phone.get_by_label("Type the 25 digits").fill(guest.code)
    phone.get_by_role("button", name="Open").click()
    expect(phone.locator("#count")).to_have_text("Recordings: 1")
    wait_minutes(phone, 11)
    expect(phone.locator("#count")).to_have_text("Recordings: 0")
    assert holds(phone, code)
    assert not holds(phone, guest.code)


def test_what_the_first_release_left_in_a_browser_still_opens(site, phone):
    version = site.count("campaigns_consenttext")
    person = site.volunteer(version=version)
    lines = [{name: line[name] for name in ("text", "manner", "seal")} for line in person.lines]
    enrolment = {"token": person.token, "version": version, "lines": lines, "position": 4, "takes": 1}
    item = {"id": str(uuid.uuid4()), "token": person.token, "seal": lines[3]["seal"]}
    phone.evaluate(
        """([person, item, wav]) => new Promise((resolve) => {
            localStorage["akylai.person"] = person;
            const opening = indexedDB.open("akylai", 1);
            opening.onupgradeneeded = () => opening.result.createObjectStore("unsent", { keyPath: "id" });
            opening.onsuccess = () => {
                item.wav = Uint8Array.from(atob(wav), (byte) => byte.charCodeAt(0)).buffer;
                const table = opening.result.transaction("unsent", "readwrite").objectStore("unsent");
                table.put(item);
                table.transaction.oncomplete = resolve;
            };
        })""",
        [
            json.dumps({"code": person.code, "campaigns": {"akylay": enrolment}}),
            item,
            base64.b64encode(new_take()).decode(),
        ],
    )
    phone.route("**/api/takes/*", lambda route: route.abort())
    phone.goto(site.url)
    expect(phone.locator("#unsent")).to_contain_text("Not sent yet: 1.")
    phone.unroute("**/api/takes/*")
    steps.expect_all_sent(phone)
    assert [clip["text"] for clip in mine(site, person.code)["clips"]] == [lines[3]["text"]]
    assert not holds(phone, person.code)
    phone.get_by_role("link", name="Give your voice").click()
    phone.get_by_role("button", name="Yes, continue").click()
    expect(phone.locator("#position")).to_have_text("5 / 21")


def test_record_more_on_this_device_asks_who_is_there(site, phone):
    first, second = (site.volunteer(version=site.count("campaigns_consenttext")) for _ in range(2))
    phone.goto(f"{site.url}/mine/")
    for person in (first, second):
        expect(phone.get_by_label("Type the 25 digits")).to_have_value("")
        phone.get_by_label("Type the 25 digits").fill(person.code)
        phone.get_by_role("button", name="Open").click()
        phone.get_by_role("button", name="Record more on this device").click()
        phone.wait_for_url(f"{site.url}/")
        if person is first:
            phone.get_by_role("link", name="My recordings").click()
            phone.get_by_role("button", name="Yes, it is me").click()
            phone.get_by_role("button", name="Use another code").click()
    phone.get_by_role("link", name="Give your voice").click()
    expect(phone.get_by_role("button", name="Start recording")).to_be_hidden()
    phone.get_by_role("button", name="Yes, it is me").click()
    steps.agree(phone)
    expect(phone.locator("#code")).to_have_text(second.code)


def test_after_a_new_consent_text_only_their_own_answer_makes_someone_the_earlier_speaker(site, phone):
    phone.get_by_label("may also be published").check()
    code = enrol(phone)
    wait_minutes(phone, 11)
    phone.reload()
    steps.publish_new_text(site)
    phone.get_by_role("button", name="Yes, continue").click()
    steps.expect_in_view(phone, "The consent text has changed")
    expect(phone.get_by_text("Text 2")).to_be_visible()
    steps.agree(phone)
    expect(phone.locator("#booth")).to_be_visible()
    assert (len(mine(site, code)["consents"]), mine(site, code)["may_publish"]) == (2, True)

    steps.publish_new_text(site)
    phone.reload()
    expect(phone.get_by_role("button", name="Start recording")).to_be_hidden()
    phone.get_by_role("button", name="I am someone else").click()
    phone.get_by_text("About you").click()
    phone.get_by_label("Gender").select_option("male")
    other_code = enrol(phone)
    assert [mine(site, each)["gender"] for each in (code, other_code)] == ["", "male"]
    assert not mine(site, other_code)["may_publish"]

    other_tab = phone.context.new_page()
    other_tab.goto(f"{site.url}/mine/")
    other_tab.get_by_role("button", name="I am someone else").click()
    expect(other_tab.get_by_text("Contact: help@example.org")).to_be_visible()
    wait_for(lambda: not holds(phone, other_code))
