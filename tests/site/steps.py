"""What people do in the browser, for the tests that need it done."""

import io

import numpy as np
from playwright.sync_api import expect

from kws.audio import decode, encode_wav


def with_long_pause(microphone):
    """A looped microphone needs one pause that is long enough to end a sentence."""
    samples = decode(io.BytesIO(microphone))
    return encode_wav(np.concatenate([samples, np.resize(samples[:4000], 28000)]))


def agree(page):
    page.get_by_label("I am 18 or older").check()
    page.get_by_role("button", name="Start recording").click()


def record_until(page, position):
    """Let the hands-free session run up to this prompt, and pause it there."""
    page.wait_for_function(
        "n => parseInt(document.querySelector('#position').textContent) >= n", arg=position, timeout=120_000
    )
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_contain_text("Paused")


def takes_kept(page):
    return page.evaluate("JSON.parse(localStorage['akylai.person']).campaigns.akylay.takes")


def expect_in_view(page, text, *, beside=None):
    """A message that is announced and wholly on the screen, and no further than a thumb's length from its control."""
    message = page.get_by_role("alert").filter(has_text=text)
    expect(message).to_be_in_viewport(ratio=1)
    if beside:
        assert abs(message.bounding_box()["y"] - beside.bounding_box()["y"]) < 130


def expect_all_sent(page):
    expect(page.locator("#unsent")).to_have_text("All your recordings are sent.")


def publish_new_text(site):
    site.query(
        "INSERT INTO campaigns_consenttext (campaign_id, version, operator, contact, retention_months, wording_ky,"
        " wording_ru, wording_en, confirmed, published_at) SELECT campaign_id, MAX(version) + 1, 'Fund',"
        " 'help@example.org', 36, '', '', 'Text ' || (MAX(version) + 1), 1, published_at FROM campaigns_consenttext"
    )


def log_in(page, site):
    page.goto(f"{site.url}/admin/")
    page.locator("#id_username").fill("organiser")
    page.locator("#id_password").fill(site.password)
    page.locator("[type=submit]").click()
    expect(page.locator(".sections")).to_be_visible()


def retrain_briefly(page, slug="akylay"):
    """From the overview to the new model's report."""
    panel = page.locator(f"#model-{slug}")
    panel.get_by_text("For experts").click()
    panel.get_by_label("Steps").fill("10")
    panel.get_by_role("button", name="Retrain").click()
    expect(page.locator("#job")).to_have_attribute("data-active", "", timeout=600_000)
    expect(page.locator("#job-progress")).to_contain_text("Model v")
    page.get_by_role("link", name="See the result").click()
