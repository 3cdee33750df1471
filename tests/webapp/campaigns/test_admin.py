import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from webapp.campaigns.links import campaign_at
from webapp.campaigns.models import Campaign, WakeWord

ADD = "/admin/campaigns/campaign/add/"
FIELDS = {"title": "a", "slug": "a", "target_speakers": 5, "target_clips": 9}
LIST = "Алтынай\nчай\nКел, чай ич\n"


def test_one_form_makes_the_word_the_campaign_its_prompts_and_a_trial_consent(organiser):
    fields = {"word": "Hey Kubat", "language": "en", "title": "Kubat", "slug": "kubat", "target_speakers": 5}
    prompts = {"typed_prompts": "hey cube\nHEY KUBAT!\nчай", "prompt_file": SimpleUploadedFile("a.txt", LIST.encode())}
    response = organiser.post("/admin/campaigns/campaign/add/", fields | prompts | {"target_clips": 9}, follow=True)
    assert "Prompts added: 4. Left out, as repeats or for holding the wake word: 2." in response.text
    campaign = Campaign.objects.get(slug="kubat")
    assert (campaign.wake_word.slug, campaign.consent_text.confirmed) == ("hey-kubat", False)
    organiser.post("/admin/campaigns/campaign/add/", fields | {"word": "hey kubat", "slug": "two", "target_clips": 9})
    assert campaign.wake_word.campaigns.count() == 2


def test_a_wake_word_loses_its_quotes_and_can_be_corrected_until_someone_consents(organiser, volunteer):
    fields = {"word": " «Жарык  жылдыс».", "title": "a", "slug": "a", "target_speakers": 5, "target_clips": 9}
    assert "Kyrgyz is ky" in organiser.post("/admin/campaigns/campaign/add/", fields | {"language": "kg"}).text
    organiser.post("/admin/campaigns/campaign/add/", fields | {"language": "ky"})
    word = Campaign.objects.get(slug="a").wake_word
    assert word.text == "Жарык жылдыс"
    assert "Add similar words and sentences" in organiser.get("/admin/").text

    def rename(text):
        settings = {"text": text, "language": "ky", "retrain_after_clips": 0}
        organiser.post(f"/admin/campaigns/wakeword/{word.pk}/change/", settings)
        word.refresh_from_db()
        return word.text

    assert rename("Жарык жылдыз") == "Жарык жылдыз"
    volunteer(campaign="a")
    assert (rename("Жарык ай"), rename("Жарык Жылдыз")) == ("Жарык жылдыз", "Жарык Жылдыз")


@pytest.mark.parametrize(
    ("typed", "code"), [("English", "en"), (" EN ", "en"), ("en_GB", "en-gb"), ("английский", "en"), ("Кыргызча", "ky")]
)
def test_a_language_is_taken_by_its_name_or_its_code(organiser, typed, code):
    organiser.post(ADD, FIELDS | {"word": "alexa", "language": typed})
    assert WakeWord.objects.get(slug="alexa").language == code


def test_a_new_word_gets_no_language_by_default_and_none_that_is_unknown(organiser):
    assert not organiser.get(ADD).context["adminform"].form["language"].value()
    assert "Say what language" in organiser.post(ADD, FIELDS | {"word": "alexa"}).text
    assert "«Elvish» is not a language" in organiser.post(ADD, FIELDS | {"word": "alexa", "language": "Elvish"}).text
    assert WakeWord.objects.count() == 1
    organiser.post(ADD, FIELDS | {"word": "акылай"})
    assert Campaign.objects.get(slug="a").wake_word.language == "ky"


def test_correcting_the_contact_keeps_the_campaign_confirmed(organiser, campaign):
    def correct(**changes):
        address = f"/admin/campaigns/consenttext/add/?campaign={campaign.pk}"
        shown = {field.name: field.value() for field in organiser.get(address).context["adminform"].form}
        return organiser.post(address, shown | changes, follow=True).text

    assert "this campaign is a trial" in correct(operator="Fund", contact="hlep@example.org")
    correct(confirmed=True)
    assert "this campaign is a trial" not in correct(contact="help@example.org")
    text = campaign.consent_text
    assert (text.version, text.contact, text.confirmed) == (4, "help@example.org", True)


def test_every_link_that_a_campaign_has_had_leads_to_it_and_to_no_other(organiser, campaign):
    for slug in ("spring", "akylay", "summer"):
        no_prompts = {"prompts-TOTAL_FORMS": 0, "prompts-INITIAL_FORMS": 0}
        organiser.post(f"/admin/campaigns/campaign/{campaign.pk}/change/", FIELDS | no_prompts | {"slug": slug})
    assert {campaign_at(slug).slug for slug in ("akylay", "spring", "summer")} == {"summer"}
    assert "This link leads to the campaign" in organiser.post(ADD, FIELDS | {"word": "Акылай", "slug": "spring"}).text
    assert Campaign.objects.count() == 1


def test_a_prompt_that_may_be_the_word_is_named_and_left_out(organiser):
    prompts = {"word": "Işık", "language": "tr", "typed_prompts": "IŞIK\nisik\naşık"}
    assert "are left out: «isik»." in organiser.post(ADD, FIELDS | prompts, follow=True).text
    assert [prompt.text for prompt in Campaign.objects.get(slug="a").prompts.all()] == ["aşık"]
