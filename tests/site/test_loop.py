"""The whole product, in a browser, on real workers."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import real_voices
from tests.needs import need_module
from tests.site import steps
from tests.site.running import Site
from tests.speech import spoken
from tests.waiting import wait_for


@pytest.mark.parametrize("own_site", ["embedded", "servers"], indirect=True)
def test_from_consent_to_the_new_model_in_the_demo(own_site, browse):
    need_module("torch")
    site = own_site
    page = browse(f"{site.url}/c/akylay/", steps.with_long_pause(spoken("Акылай", "Алтынай", "Акылай", "калай")))
    steps.agree(page)  # and no tap from here to the end
    expect(page.get_by_role("heading", name="Thank you!")).to_be_visible(timeout=180_000)
    steps.expect_all_sent(page)
    expect(page.locator("#campaign-count")).to_have_text("Voices so far: 1 of 100")
    wait_for(lambda: site.count("corpus_clip WHERE word_end_s IS NOT NULL") == 21)
    assert [np.load(path).shape for path in site.data.rglob("*.npy")] == [(250,)] * 21
    assert site.count("corpus_clip WHERE word_start_s > 0.1 AND duration_s - word_end_s > 0.3") == 21

    demo = page.context.new_page()
    demo.goto(f"{site.url}/demo/")
    demo.get_by_role("button", name="Start the microphone").click()
    expect(demo.locator("#version")).to_have_text("starter")
    expect(demo.locator("#status")).to_have_text("Listening…")
    reconnections = []
    demo.on("websocket", lambda socket: reconnections.append(socket))

    steps.log_in(page, site)
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator("#clip")).to_be_visible()
    page.keyboard.press("s")
    expect(page.locator("#empty")).to_be_visible()
    page.get_by_role("link", name="Overview").click()
    steps.retrain_briefly(page)
    expect(page.locator("#verdict")).to_contain_text("Not validated")
    page.get_by_role("button", name="Put live").click()

    expect(demo.locator("#version")).to_have_text("v1")
    scores = set()
    wait_for(lambda: scores.add(demo.locator("#score").inner_text()) or len(scores) > 2)
    assert all(0 <= float(score) <= 1 for score in scores)
    assert not reconnections
    assert "Traceback" not in site.log
    assert "127.0.0.1:" not in site.log.replace(site.url, "")


def test_three_accepted_sessions_put_a_model_live_by_themselves(tmp_path, browse):
    """The volunteers say an Arabic word, to which the starter is as deaf as it may be to Kyrgyz people."""
    need_module("torch")
    speakers, site = real_voices.speakers()[:3], Site(tmp_path, AKYLAI_RETRAIN_STEPS="40")
    try:
        for speaker in speakers:
            person = site.volunteer()
            for take in list(real_voices.takes(speaker))[:7]:
                person.say("Акылай", take)
            for other in ("yes", "open", "left", "zero"):
                person.say("чай", next(real_voices.takes(speaker, other)))
        wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"))
        page = browse("about:blank", viewport={"width": 1200, "height": 900})
        steps.log_in(page, site)
        page.goto(f"{site.url}/admin/corpus/clip/")
        page.locator("#action-toggle").check()
        page.locator("[name=action]").select_option("accept")
        page.locator("[name=index]").click()
        assert site.serving() == "starter"

        wait_for(lambda: site.count("jobs_job WHERE state IN ('done', 'failed')"), seconds=600)
        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="v1").click()
        expect(page.locator("#verdict")).to_contain_text("it does better on people")
        expect(page.locator("#comparison")).to_contain_text("Speakers: 3.")
        expect(page.locator("#comparison")).to_contain_text("held out in turn")
        wait_for(lambda: site.serving() == "v1" and not site.count("corpus_clip WHERE score IS NULL"))
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("#model-akylay")).to_contain_text(re.compile(r"It hears (1\d|2[01]) of the volunteers' 21"))
    finally:
        site.stop()
    assert "Traceback" not in site.log
