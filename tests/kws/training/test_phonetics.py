import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kws.errors import InputError
from kws.training.phonetics import espeak
from kws.training.phonetics.accents import distance_within, spell, vary
from kws.training.phonetics.phones import PHONES, phones_of, sounds_in
from kws.training.phonetics.pronunciation import guess_language, pronunciations_of
from tests.needs import need_module


@pytest.mark.parametrize(
    ("ipa", "phones"),
    [("ɑqɯlˈɑj", "a q ɨ l a j"), ("ittiˈdʒaːh", "i t i dʒ a h"), ("tasˤˈɣiːr", "t a s ɣ i r"), ("bõ ʒuʁ", "b o ʒ u ɣ")],
)
def test_ipa_folds_into_phones(ipa, phones):
    assert phones_of(ipa) == phones.split()


def test_stress_may_be_typed_before_the_syllable_or_the_vowel():
    assert sounds_in("taˈraːdʒuʕ") == sounds_in("tarˈaːdʒuʕ") == sounds_in("ta'ra:dʒuʕ")


@settings(derandomize=True, max_examples=200)
@given(st.text(st.sampled_from("aeiɑɯətsʃdʒqʕˈˌː' ̃ˤ2!") | st.characters(), max_size=20))
def test_any_text_gives_known_phones_and_spelling_them_again_changes_none(text):
    assert set(phones_of(text)) <= set(PHONES[1:])
    spelt = spell(sounds_in(text), {}, np.random.default_rng(0))
    assert "".join(sound.ipa for sound in sounds_in(spelt)) == "".join(sound.ipa for sound in sounds_in(text))


def test_an_accent_stays_nearer_to_the_word_than_its_rhyme_is():
    word, rng = sounds_in("ɑqɯlˈɑj"), np.random.default_rng(0)
    accents = [vary(word, rng) for _ in range(200)]
    assert len({tuple(accent) for accent in accents}) > 100
    assert max(distance_within(word, accent) for accent in accents) < distance_within(word, sounds_in("ɑltɯnˈɑj"))


@pytest.mark.parametrize(("word", "language"), [("Акылай", "ky"), ("alexa", "en"), ("تراجع", "ar"), ("小台灯", "zh")])
def test_the_language_is_guessed_from_the_letters(word, language):
    assert guess_language(word) == language


def test_corrections_are_respellings_or_ipa():
    need_module("espeakng_loader")
    respelt, slashed, marked = pronunciations_of("Nike", "en", ["nigh key", "/naiki/", "ˈnaɪki", " "])
    assert (respelt.text, slashed.text, marked.text) == ("nigh key", "", "")
    assert {" ".join(phones_of(each.ipa)) for each in (respelt, slashed, marked)} == {"n a i k i"}
    with pytest.raises(InputError, match="too long for a wake word"):
        pronunciations_of("a whole sentence that nobody could say in two seconds or three", "en")


def test_a_language_code_may_have_a_region_and_any_case():
    need_module("espeakng_loader")
    codes = ["KY", "pt_BR", "sv-SE", "English", "../en"]
    assert [espeak.known_language(code) for code in codes] == ["ky", "pt-br", "sv", None, None]
