"""The whole product, in a browser, on real workers."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.needs import need_module
from tests.site import steps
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


@pytest.mark.parametrize("own_site", ["servers"], indirect=True)
def test_three_accepted_sessions_start_a_retrain_whose_model_goes_live_by_itself(own_site, browse):
    need_module("torch")
    site = own_site
    site.query("UPDATE campaigns_wakeword SET text = 'alexa', language = 'en'")  # a word without a starter
    for person in (site.volunteer() for _ in range(3)):
        assert [person.say(text).status_code for text in ["alexa", "чай"] * 3] == [201] * 6
    wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"))
    assert site.http.get("/demo/akylay/model.json").status_code == 404

    page = browse("about:blank", viewport={"width": 1200, "height": 900})
    steps.log_in(page, site)
    page.goto(f"{site.url}/admin/corpus/clip/")
    page.locator("#action-toggle").check()
    page.locator("[name=action]").select_option("accept")
    page.locator("[name=index]").click()  # and no button from here on

    wait_for(lambda: site.count("jobs_job WHERE state IN ('done', 'failed')"), seconds=600)
    assert site.query("SELECT kind, state FROM jobs_job") == [("retrain", "done")]
    assert site.serving() == "v1"
    assert site.http.get("/demo/akylay/model.json").json()["real_speakers"] == 2  # the third is held out
    wait_for(lambda: not site.count("corpus_clip WHERE score IS NULL"))
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#model-akylay")).to_contain_text("of the volunteers' 9 takes")
    assert "of the volunteers&#x27; 9 takes" in site.http.get("/demo/akylay/", headers={"Accept-Language": "en"}).text
    assert "Traceback" not in site.log
