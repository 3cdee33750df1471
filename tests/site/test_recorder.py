import io
import os
import signal
import zipfile

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from kws.audio import encode_wav
from tests.site import steps
from tests.sounds import take
from tests.waiting import wait_for

_WORDS = [take(seed, pitch_hz=120 + 15 * seed, before_s=0.7, after_s=0.6) for seed in range(3)]
WORDS = steps.with_long_pause(encode_wav(np.concatenate(_WORDS)))


@pytest.fixture
def recorder(site, browse):
    site.query("DELETE FROM corpus_clip")
    return lambda microphone=WORDS, **options: browse(f"{site.url}/c/akylay/", microphone, **options)


def test_takes_survive_going_offline_a_reload_and_a_lost_answer_each_stored_once(site, recorder):
    page = recorder()
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    wait_for(lambda: page.evaluate("caches.match(location.pathname, {ignoreVary: true}).then(Boolean)"))
    steps.agree(page)
    expect(page.locator("#booth")).to_be_visible()
    site.stop()
    steps.record_until(page, 3)
    page.context.set_offline(True)
    page.reload()
    page.get_by_role("button", name="Yes, continue").click()
    steps.record_until(page, 5)
    kept = steps.takes_kept(page)
    expect(page.locator("#unsent")).to_contain_text(f"Not sent yet: {kept}. Please keep this page open.")

    site.start()
    page.route("**/api/takes/*", lambda route: (route.fetch(), route.abort()), times=2)
    page.context.set_offline(False)
    steps.expect_all_sent(page)
    assert site.count("corpus_clip") == kept >= 4


def test_redo_replaces_a_take_and_skip_stores_none(site, recorder):
    page = recorder()
    steps.agree(page)
    page.get_by_label("Record with a button").check()
    expect(page.locator("#manner")).to_contain_text("Practice")
    page.get_by_role("button", name="Skip").click()
    page.get_by_role("button", name="Skip").click()
    asked, stored = page.locator("#prompt").inner_text(), []
    for attempt in range(2):
        page.get_by_role("button", name="Record", exact=True).press("Enter")
        page.wait_for_timeout(2000)
        page.keyboard.press("Enter")
        expect(page.locator("#stage")).to_have_attribute("data-state", "ready")
        if page.locator("#keep").is_visible():  # the loop was in the middle of a word
            page.locator("#keep").click()
        expect(page.locator("#position")).to_have_text("3 / 21")
        steps.expect_all_sent(page)
        stored += site.query("SELECT uid, text FROM corpus_clip")
        if attempt == 0:
            page.get_by_role("button", name="Listen").click()
            page.get_by_role("button", name="Redo").click()
            expect(page.locator("#position")).to_have_text("2 / 21")
    assert [text for _, text in stored] == [asked, asked]
    assert stored[0] != stored[1]


@pytest.mark.parametrize(
    ("sound", "reason"),
    [({"level": 0.003, "noise": 0.0001}, "Too quiet"), ({"level": 3}, "Too loud")],
)
def test_a_bad_take_gets_its_reason_at_once(recorder, sound, reason):
    page = recorder(encode_wav(take(before_s=1.5, after_s=1.5, **sound)))
    steps.agree(page)
    expect(page.locator("#fault")).to_contain_text(reason)


def test_someone_quicker_than_the_script_stays_on_the_page_and_keeps_their_tick(site, browse):
    page, held = browse("about:blank", WORDS, service_workers="block"), []
    page.route("**/js/recorder/page.js", lambda route: held.append(route))
    page.goto(f"{site.url}/c/akylay/", wait_until="commit")
    page.get_by_label("I am 18 or older").check()
    expect(page.get_by_role("button", name="Start recording")).to_be_disabled()
    wait_for(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    page.get_by_role("button", name="Start recording").click()
    expect(page.locator("#booth")).to_be_visible()


def test_a_denied_microphone_is_explained(recorder):
    page = recorder(allow=False)
    steps.agree(page)
    expect(page.locator("#problem")).to_contain_text("The microphone is blocked")
    expect(page.get_by_role("button", name="Yes, continue")).to_be_visible()


def test_plain_http_is_explained(recorder):
    page = recorder(script="Object.defineProperty(window, 'isSecureContext', {value: false})")
    expect(page.locator("#problem")).to_contain_text("https")


def test_a_dead_microphone_is_noticed_uploads_nothing_and_one_tap_revives_it(site, recorder):
    spy = "const Real = AudioContext; window.AudioContext = function (o) { return (window.context = new Real(o)); }"
    page = recorder(script=spy)
    steps.agree(page)
    expect(page.locator("#booth")).to_be_visible()
    page.evaluate("context.suspend()")  # as after a call
    page.get_by_role("button", name="Restart the microphone").click()
    steps.record_until(page, 2)

    site.query("DELETE FROM corpus_clip")
    muted = recorder(encode_wav(np.zeros(16000, np.float32)))
    steps.agree(muted)
    expect(muted.locator("#dead")).to_be_visible()
    expect(muted.locator("#manner")).to_contain_text("Practice")


def test_a_browser_that_refuses_16_khz_declares_its_rate(site, recorder):
    refuse = (
        "const Real = AudioContext; window.AudioContext = function (o) { if (o) throw Error(); return new Real(); }"
    )
    page, rates = recorder(script=refuse, service_workers="block"), []
    page.on(
        "request",
        lambda r: r.method == "PUT" and rates.append(soundfile.info(io.BytesIO(r.post_data_buffer)).samplerate),
    )
    steps.agree(page)
    steps.record_until(page, 2)
    assert set(rates) <= {44100, 48000}
    [(spoken_s,), *_] = wait_for(
        lambda: site.query("SELECT word_end_s - word_start_s FROM corpus_clip WHERE word_end_s > 0")
    )
    assert rates
    assert spoken_s == pytest.approx(0.6, abs=0.06)


def test_an_in_app_browser_that_never_answers_hands_the_speaker_to_a_real_one(site, recorder):
    inside = recorder(script="navigator.mediaDevices.getUserMedia = () => new Promise(() => {})")
    steps.agree(inside)
    expect(inside.get_by_text("Open in browser")).to_be_visible()
    expect(inside.locator("#code")).to_be_visible()
    [(newcomer,)] = site.query("SELECT MAX(id) FROM corpus_speaker")

    outside = recorder()  # it remembers someone else, who shares the phone
    steps.agree(outside)
    steps.record_until(outside, 2)
    steps.expect_all_sent(outside)
    assert "ticket" not in outside.url
    site.query("DELETE FROM corpus_clip")
    outside.goto("about:blank")
    outside.goto(inside.url)
    outside.locator("#take-over").click()
    steps.record_until(outside, 2)
    steps.expect_all_sent(outside)
    assert site.query("SELECT DISTINCT speaker_id FROM corpus_clip") == [(newcomer,)]


def test_my_recordings_sends_the_takes_that_were_left_on_the_phone(site, recorder):
    page = recorder(service_workers="block")
    page.route("**/api/takes/*", lambda route: route.abort())
    steps.agree(page)
    steps.record_until(page, 3)
    kept = steps.takes_kept(page)
    page.goto(f"{site.url}/mine/")
    expect(page.locator("#unsent")).to_contain_text(f"Not sent yet: {kept}.")
    page.unroute("**/api/takes/*")
    steps.expect_all_sent(page)
    page.get_by_role("button", name="Yes, it is me").click()
    expect(page.locator("#clips li")).to_have_count(kept)


def test_after_withdrawal_on_another_device_no_byte_of_the_voice_is_left(site, recorder, browse):
    # Like no other test's. The pause ends a sentence and leaves time to read, or the next word would count as its rest.
    phone = recorder(encode_wav(take(99, before_s=1.4, after_s=1.5)), service_workers="block")
    steps.agree(phone)
    steps.record_until(phone, 4)
    steps.expect_all_sent(phone)
    kept = steps.takes_kept(phone)
    wait_for(lambda: site.count("corpus_clip WHERE score IS NOT NULL") == kept)
    rows = site.query("SELECT audio_name, sha256 FROM corpus_clip")
    files = [site.data / "files" / name.replace(".wav", suffix) for name, _ in rows for suffix in (".wav", ".npy")]
    traces = [file.read_bytes()[-600:-536] for file in files] + [sha256.encode() for _, sha256 in rows]

    def traces_left():
        contents = [path.read_bytes() for path in site.data.rglob("*") if path.is_file() and "broker" not in path.parts]
        return sum(any(trace in content for content in contents) for trace in traces)

    assert traces_left() == len(traces)
    phone.route("**/api/takes/*", lambda route: route.abort())
    phone.get_by_role("button", name="Resume").click()
    steps.record_until(phone, kept + 2)

    laptop = browse(f"{site.url}/mine/")
    laptop.get_by_label("Type the 25 digits").fill(phone.locator("#code").text_content().replace("-", " "))
    laptop.get_by_role("button", name="Open").click()
    laptop.locator("#clips button").first.click()
    laptop.locator("#clips .danger").first.click()
    expect(laptop.locator("#clips li")).to_have_count(kept - 1)
    with laptop.expect_download() as download:
        laptop.get_by_role("button", name="Download all").click()
    assert len(zipfile.ZipFile(download.value.path()).namelist()) == kept
    double_tap = "() => ['withdraw', 'withdraw-confirm'].forEach((id) => document.getElementById(id).click())"
    laptop.evaluate(double_tap)
    laptop.get_by_role("button", name="Go back").click()
    assert site.count("corpus_clip") == kept - 1
    laptop.get_by_role("button", name="Withdraw and erase all").click()
    laptop.get_by_role("button", name="Yes, erase everything").click()
    expect(laptop.locator("#receipt")).to_contain_text(f"Recordings erased: {kept - 1}.")
    assert traces_left() == 0

    phone.unroute("**/api/takes/*")
    expect(phone.locator("#problem")).to_contain_text("withdrawn")
    expect(phone.locator("#unsent")).to_be_hidden()
    assert site.count("corpus_clip") == 0


def test_a_session_goes_on_through_a_hanging_connection_and_a_server_fault(site, recorder):
    page = recorder()
    wait_for(lambda: page.evaluate("caches.match(location.pathname, {ignoreVary: true}).then(Boolean)"))
    steps.agree(page)
    page.get_by_role("button", name="Pause").click()
    web = site.children()["web"]
    os.kill(web, signal.SIGSTOP)  # it accepts connections, and answers none
    try:
        page.reload()
        page.get_by_role("button", name="Yes, continue").click()
        expect(page.locator("#booth")).to_be_visible()
    finally:
        os.kill(web, signal.SIGCONT)
    page.context.route("**/api/session", lambda route: route.fulfill(status=500, body="fault"))
    page.reload()
    page.get_by_role("button", name="Yes, continue").click()
    expect(page.locator("#booth")).to_be_visible()


def test_a_blocked_speaker_is_told_and_not_thanked(site, recorder):
    page = recorder(service_workers="block")
    steps.agree(page)
    expect(page.locator("#booth")).to_be_visible()
    site.query("UPDATE corpus_speaker SET blocked = 1")
    page.get_by_role("button", name="Skip").click()
    steps.expect_in_view(page, "not taking more recordings from you")
    expect(page.locator("#unsent")).to_contain_text("not accepted: 1")


def test_the_end_of_a_session_shows_the_code_and_the_last_take_can_be_redone(site, recorder):
    spy = """window.locks = [];
        navigator.wakeLock.request = async () => (locks.push(window.event?.type), { release() {} });
        Object.defineProperty(navigator, "clipboard", {});"""
    page = recorder(script=spy, service_workers="block", has_touch=True, viewport={"width": 360, "height": 720})

    def last_line_only(route):
        planned = route.fetch().json()
        route.fulfill(json=planned | {"lines": [next(line for line in planned["lines"] if line["text"] == "Акылай")]})

    page.route("**/api/session", last_line_only)
    page.route("**/consents", lambda route: route.abort(), times=1)
    steps.agree(page)
    steps.expect_in_view(page, "No connection", beside=page.get_by_role("button", name="Start recording"))
    assert page.evaluate("locks[0]") == "submit"  # within the tap, or Safari refuses
    page.get_by_role("button", name="Start recording").click()
    steps.expect_all_sent(page)
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    for shown in (page.locator("#code"), page.get_by_role("button", name="Save as a file")):
        expect(shown).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Copy", exact=True).click()
    steps.expect_in_view(page, "Copied")

    [first] = site.query("SELECT uid FROM corpus_clip")
    page.get_by_role("button", name="Hear the last take").click()
    page.get_by_role("button", name="Redo it").click()
    wait_for(lambda: page.wait_for_timeout(50) or site.query("SELECT uid FROM corpus_clip") not in ([], [first]))
    assert site.count("corpus_clip") == 1
    code = page.locator("#code").text_content()
    page.get_by_role("button", name="Next person").click()
    assert code not in page.content()
    page.get_by_role("button", name="Start with a new person").click()
    assert code not in page.evaluate("JSON.stringify(localStorage)")


def test_a_double_tap_does_one_thing_and_large_text_breaks_no_word(recorder):
    page = recorder(encode_wav(take(level=0)), has_touch=True)
    steps.agree(page)
    pause = page.locator("#pause")
    pause.dblclick()
    expect(pause).to_have_text("Resume")
    page.wait_for_timeout(600)
    page.evaluate("""() => {
        for (const _ of [1, 2]) {
            const button = document.getElementById("pause");
            button.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" }));
            button.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
        }
    }""")  # as an iPhone does, which counts no clicks
    expect(pause).to_have_text("Pause")

    page.evaluate("document.documentElement.style.fontSize = '200%'; dispatchEvent(new Event('resize'))")
    expect(page.locator("#prompt")).to_have_text("Акылай")
    lines = page.locator("#prompt").evaluate(
        "p => { const r = new Range(); r.selectNodeContents(p); return [...r.getClientRects()].map(b => b.right); }"
    )
    assert len(lines) == 1
    assert lines[0] < page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_browser_that_cannot_parse_the_script_is_told_so(site, browse):
    page = browse("about:blank", service_workers="block", script="onerror = () => true")
    page.route("**/js/api.js", lambda route: route.fulfill(content_type="text/javascript", body="newer syntax"))
    for path in ("/c/akylay/", "/demo/", "/mine/"):
        page.goto(site.url + path)
        steps.expect_in_view(page, "too old")


def test_the_first_load_is_small_and_a_session_works_on_a_slow_phone(site, browse):
    page, sizes = browse("about:blank", WORDS, service_workers="block"), {}
    devtools = page.context.new_cdp_session(page)
    link = {"offline": False, "latency": 300, "downloadThroughput": 25_000, "uploadThroughput": 25_000}
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", link)
    devtools.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    page.on("requestfinished", lambda request: sizes.update({request.url: request.sizes()["responseBodySize"]}))
    before = site.count("corpus_clip")
    page.goto(f"{site.url}/c/akylay/")
    assert 10_000 < sum(sizes.values()) <= 100_000
    steps.agree(page)
    steps.record_until(page, 6)
    steps.expect_all_sent(page)
    assert site.count("corpus_clip") - before == steps.takes_kept(page)
    assert all(url.startswith(site.url) for url in sizes)
