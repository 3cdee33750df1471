from playwright.sync_api import expect

from tests.needs import need_module
from tests.site import steps
from tests.volunteers import new_take
from tests.waiting import wait_for


def test_from_a_campaign_for_a_new_word_to_rolling_a_model_back(own_site, browse, tmp_path):
    need_module("torch")
    site, page = own_site, browse("about:blank", viewport={"width": 1200, "height": 900})
    steps.log_in(page, site)
    page.get_by_role("link", name="Create a campaign").click()
    page.get_by_label("Wake word").fill("alexa")
    page.get_by_label("Language").fill("en")
    page.get_by_label("Title").press_sequentially("Spring")
    page.get_by_label("Add prompts").fill("alaska\nrelax")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("Operator").fill("The Spring Fund")
    page.get_by_label("Contact").fill("voices@example.org")
    page.get_by_label("I have checked this wording").check()
    page.get_by_role("button", name="Save", exact=True).click()
    word = page.locator(".word", has_text="«alexa»")
    expect(word.locator(".steps .done")).to_contain_text(["Confirm the consent text"])

    word.get_by_role("link", name="Add audio").click()
    (tmp_path / "радио.wav").write_bytes(new_take(seconds=110, pitch_hz=90))
    page.get_by_label("Audio files").set_input_files(tmp_path / "радио.wav")
    page.get_by_label("Name of this audio").fill("Radio")
    page.get_by_role("button", name="Upload and import").click()
    expect(page.locator(".outcome")).to_contain_text("Added 1 clip (1.9 min)")

    person = site.volunteer(campaign="spring", version=2)
    for text in ["alaska", "relax", *["alexa"] * 22]:
        person.say(text)
    wait_for(lambda: not site.count("corpus_clip WHERE checked_at IS NULL"))
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.locator("#said")).to_have_text("alaska")
    for key in ("a", "u"):
        page.keyboard.press(key)
        expect(page.locator("#said")).to_have_text("relax" if key == "a" else "alaska")
    page.keyboard.press("l")
    page.keyboard.type("a la ska\n")
    page.keyboard.press("2")
    while site.count("corpus_clip WHERE review = 'pending'"):
        page.keyboard.press("a", delay=50)
    expect(page.locator("#empty")).to_be_visible()
    decided = site.query("SELECT text, review, reason FROM corpus_clip WHERE kind = 'recorded' ORDER BY id")
    assert decided == [
        ("a la ska", "accepted", ""),
        ("relax", "rejected", "cut_off"),
        *[("alexa", "accepted", "")] * 22,
    ]

    page.get_by_role("link", name="Overview").click()
    word.get_by_role("button", name="Make a model").click()
    page.get_by_role("link", name="See the result").click(timeout=600_000)
    expect(page.locator("#verdict")).to_contain_text("It went live, because the word had no model")
    expect(page.locator("#verdict")).to_contain_text("Validation needs 5 real speakers")
    assert site.http.get("/demo/alexa/model.json").json()["word"] == "alexa"
    report = page.url
    page.get_by_role("link", name="Try it in the demo").click()
    page.get_by_role("button", name="Start the microphone").click()
    expect(page.locator("#delay")).to_contain_text("ms")
    page.goto(report)
    page.get_by_role("link", name="Roll back").click()
    expect(page.locator("#content")).to_contain_text("Its demo and its downloads will go offline")
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator(".messagelist")).to_contain_text("its demo and its downloads are offline")
    assert "no model for this wake word" in site.http.get("/demo/alexa/", headers={"Accept-Language": "en"}).text
    expect(page.locator("#model-alexa")).to_contain_text("Live: none")
    assert site.http.get("/demo/alexa/model.json").status_code == 404
    assert "Traceback" not in site.log
