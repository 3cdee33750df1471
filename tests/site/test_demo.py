import os
import re
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from kws.audio import encode_wav, read_audio
from tests.needs import need_shared
from tests.site import steps
from tests.sounds import take
from tests.speech import spoken
from tests.waiting import wait_for

OTHER_SPEECH = ("Бүгүн күн абдан жылуу болду", "Алтынай", "Эртең менен базарга барабыз", "салам")


def listening(site, browse, microphone):
    page = browse(f"{site.url}/demo/", microphone)
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#status")).to_have_text("Listening…")
    return page


def test_the_starter_fires_on_the_wake_word_and_again_after_the_server_dies(site, browse):
    page = listening(site, browse, spoken("Акылай", pause_s=2))
    expect(page.locator("#announcement")).to_contain_text("Heard «Акылай»")
    os.kill(site.children()["web"], signal.SIGKILL)
    expect(page.locator("#status")).to_contain_text("Reconnecting")
    before = page.locator("#count").inner_text()
    expect(page.locator("#count")).not_to_have_text(before, timeout=60_000)
    assert {path.name for path in site.data.iterdir() if path.is_dir()} == {
        "broker",
        "keys",
        "collected-static",
        "files",
    }
    assert [path.name for path in (site.data / "files").iterdir()] == ["site-id"]


def test_the_starter_stays_quiet_on_other_speech(site, browse):
    speech, answers = spoken(*OTHER_SPEECH), []
    page = browse(f"{site.url}/demo/", speech)
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: answers.append(frame)))
    page.get_by_role("button", name="Start the microphone").click()
    wait_for(lambda: page.wait_for_timeout(100) or len(answers) * 0.08 > len(speech) / 32000 + 1)
    expect(page.locator("#count")).to_have_text("0")
    page.get_by_label("Threshold").fill("0.01")
    expect(page.locator("#threshold-value")).to_have_text("0.01")


def test_a_dropped_file_and_the_sample_work_with_no_microphone(site, browse):
    page = browse(f"{site.url}/demo/", allow=False)
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#problem")).to_contain_text("blocked")
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(bytes)], "a.wav"));
        dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, [1, 2, 3])
    expect(page.locator("#problem")).to_contain_text("no audio that we can read")
    page.evaluate(drop, list(spoken("Акылай", "салам", "Акылай")))
    expect(page.locator("#status")).to_have_text("Playing…")
    expect(page.locator("#toggle")).to_have_text("Start the microphone")
    expect(page.locator("#count")).to_have_text("2")
    expect(page.locator("#detection-times")).to_have_text(re.compile(r"Heard at 0:0[12]\.\d, 0:0[56]\.\d$"))
    page.get_by_role("button", name="Play a sample").click()
    expect(page.locator("#status")).to_have_text("Playing…")
    expect(page.locator("#toggle")).to_have_text("Start the microphone")
    expect(page.locator("#count")).to_have_text("1")
    expect(page.get_by_role("button", name="It missed the word")).to_be_disabled()


def test_a_visitor_can_give_a_false_alarm_only_after_hearing_it_and_consenting(site, browse):
    page = listening(site, browse, spoken("Акылай", pause_s=3))
    page.get_by_role("button", name="It fired by mistake").click()
    give = page.get_by_role("button", name="Give this recording")
    expect(give).to_be_disabled()
    expect(give).to_have_accessible_description("Hear the recording before you give it.")
    page.get_by_role("button", name="Listen first").click()
    give.click()
    assert site.count("corpus_clip") == 0
    page.get_by_label("I am 18 or older").check()
    give.click()
    expect(page.locator("#code")).to_be_in_viewport(ratio=1)
    given = "SELECT kind, source, split, review FROM corpus_clip WHERE consent_id > 0 AND duration_s < 3.2"
    assert site.query(given) == [("donated", "base_neg", "train", "pending")]


def test_a_miss_is_given_from_where_the_word_was_said_once_and_through_every_mishap(site, browse):
    site.query("DELETE FROM corpus_clip")
    word_then_room = encode_wav(take(before_s=4, after_s=60))  # a busy machine starts to listen late
    page = browse(f"{site.url}/demo/", word_then_room, viewport={"width": 360, "height": 720})
    report, give = (page.get_by_role("button", name=name) for name in ("It missed the word", "Give this recording"))
    page.get_by_role("button", name="Start the microphone").click()
    expect(report).to_be_enabled()
    expect(report).to_be_in_viewport(ratio=1)
    page.wait_for_timeout(8000)
    report.click()
    suggested = page.locator("#stretch").text_content()
    expect(page.locator("#objection")).to_be_hidden()
    middle_s = float(page.get_by_label("Place").input_value())
    page.go_back()
    report.click()
    expect(page.locator("#stretch")).to_have_text(suggested)

    page.locator("#picker").click(position={"x": 280, "y": 50})
    expect(page.locator("#objection")).to_contain_text("no speech in the frame")
    page.get_by_label("Place").fill(f"{middle_s:g}")
    page.get_by_role("button", name="Play it").click()
    page.get_by_label("may also be published").check()
    page.get_by_label("I am 18 or older").check()
    steps.publish_new_text(site)
    give.click()
    steps.expect_in_view(page, "The consent text has changed")
    page.get_by_label("I am 18 or older").check()
    page.route("**/api/donations/*", lambda route: (route.fetch(), route.abort()), times=1)
    give.click()
    steps.expect_in_view(page, "No connection", beside=give)
    page.get_by_label("Place").press("ArrowRight")
    page.get_by_role("button", name="Play it").click()
    give.click()
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)

    joined = "corpus_clip JOIN corpus_speaker ON corpus_speaker.id = speaker_id"
    [(name, source, may_publish)] = site.query(f"SELECT audio_name, source, may_publish FROM {joined}")
    loud_s = np.count_nonzero(np.abs(read_audio(site.data / "files" / name)) > 0.01) / 16000
    assert (source, may_publish, loud_s) == ("positive", True, pytest.approx(0.55, abs=0.1))
    page.get_by_role("button", name="Back to the demo").click()
    report.click()
    expect(page.locator("#objection")).to_contain_text("given some of these seconds already")
    expect(give).to_be_disabled()


def test_a_file_is_scored_whole_through_a_lost_connection_and_in_a_phones_own_format(site, browse, tmp_path):
    page, sockets = browse("about:blank"), []
    page.route_web_socket("**/ws/**", lambda socket: sockets.append((socket, socket.connect_to_server())))
    page.goto(f"{site.url}/demo/")
    (tmp_path / "words.wav").write_bytes(spoken("Акылай", "Акылай"))
    page.locator("#file").set_input_files(tmp_path / "words.wav")
    expect(page.locator("#count")).to_have_text("1")
    page.wait_for_timeout(1200)  # into the second word
    sockets[0][0].close()
    expect(page.locator("#toggle")).to_have_text("Start the microphone")
    assert (page.locator("#count").inner_text(), len(sockets)) == ("2", 2)

    page.locator("#file").set_input_files(need_shared("files/made-android-like-amr.3gp"))
    expect(page.locator("#status")).to_have_text("Playing…")


def test_with_the_server_down_or_the_prompt_unanswered_the_visitor_is_told_which(site, browse):
    page = browse(f"{site.url}/demo/", spoken("салам"))
    page.context.set_offline(True)
    page.get_by_role("button", name="Play a sample").click()
    steps.expect_in_view(page, "No connection to the server")
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#status")).to_contain_text("Reconnecting")
    page.context.set_offline(False)
    expect(page.locator("#status")).to_have_text("Listening…")

    page.get_by_role("button", name="Stop").click()
    page.evaluate("() => { navigator.mediaDevices.getUserMedia = () => new Promise(() => {}); }")
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#status")).to_contain_text("asking for the microphone")
    steps.expect_in_view(page, "has not given us the microphone")


def test_a_full_server_is_told_to_the_visitor(site, browse):
    site.stop()
    site.environment["AKYLAI_MAX_STREAMS"] = "0"
    site.start()
    page = browse(f"{site.url}/demo/")
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#status")).to_contain_text("The server is full")
