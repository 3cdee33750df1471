import io

import pytest

from kws.audio import SAMPLE_RATE, decode
from tests.needs import need_module
from webapp.campaigns.models import WakeWord

PAGE = "/admin/training/trainedmodel/pronunciation/alexa/"


@pytest.fixture(autouse=True)
def alexa():
    need_module("espeakng_loader")
    return WakeWord.objects.create(text="alexa", slug="alexa", language="en")


def test_the_organiser_hears_the_word_and_each_correction(organiser, alexa):
    assert organiser.get(PAGE).text.count("<audio") == 1
    as_spelt = organiser.get(f"{PAGE}0.wav").content
    assert len(decode(io.BytesIO(as_spelt))) > SAMPLE_RATE
    page = organiser.post(PAGE, {"pronunciations": "a lick sir\r\n\r\n/aˈleksa/"}, follow=True).text
    assert page.count("<audio") == 2
    assert "/aˈleksa/</span>" in page
    assert len({as_spelt, organiser.get(f"{PAGE}0.wav").content, organiser.get(f"{PAGE}1.wav").content}) == 3
    assert organiser.get(f"{PAGE}2.wav").status_code == 404


def test_a_correction_that_cannot_be_said_is_refused_and_stays_in_the_field(organiser, alexa):
    page = organiser.post(PAGE, {"pronunciations": "/…/"}).text
    assert "has nothing to pronounce" in page
    assert "/…/</textarea>" in page
    assert WakeWord.objects.get(pk=alexa.pk).pronunciations == ""
