import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kws.spelling import Match, find_word, match, same_word, words_of


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("АКЫЛАЙ!", "Акылай"),
        ("Акыла\u0301и\u0306", "Акылай"),
        ("Акы\u00adлай\u200d", "Акылай"),
        ("Aкылaй", "Акылай"),  # with two Latin letters
        ("аlexa", "alexa"),  # with a Cyrillic one
        ("ＡＬＥＸＡ™", "alexa"),
        ("Hey, Jarvis", "hey-jarvis"),
        ("Işık", "ışık"),
        ("IŞIK", "Işık"),
        ("KIR", "kır"),
        ("İPEK", "ipek"),
        ("Ștefan", "ştefan"),
        ("STRASSE", "Straße"),
        ("oʻzbek", "o’zbek"),
        ("кѳл", "көл"),
        ("اِسْتِقْبَال", "استقبال"),
        ("استقبـــال", "استقبال"),
        ("اِسْتِقْبَالٌ", "اِسْتِقْبَالُ"),
        ("تفعیل", "تفعيل"),  # from a Persian keyboard
        ("שָׁלוֹם", "שלום"),
        ("小 台灯", "小台灯"),
        ("मीरा।", "मीरा"),
    ],
)
def test_spellings_that_read_the_same_are_one_word(text, word):
    assert (match(text, word), match(word, text)) == (Match.YES, Match.YES)
    assert same_word(text, word)


@pytest.mark.parametrize(
    ("text", "word"),
    [("打开小台灯吧", "小台灯"), ("打开alexa吧", "Alexa"), ("เปิดไฟหน่อย", "ไฟ"), ("«Акылай», кел", "акылай")],
)
def test_a_sentence_holds_the_word_without_being_it(text, word):
    assert (match(text, word), same_word(text, word)) == (Match.YES, False)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Алена", "Алёна"),
        ("Jose", "José"),
        ("isik", "Işık"),
        ("Гулнур", "Гүлнур"),
        ("Mueller", "Müller"),
        ("hey snow boy", "snowboy"),
        ("heyjarvis", "hey jarvis"),
        ("Akylai, kel", "Акылай"),
        ("Алекса", "alexa"),
        ("打開小檯燈吧", "小台灯"),
        ("サクラ", "さくら"),
        ("احمد", "أحمد"),
        ("فاطمه", "فاطمة"),
        ("जरा", "ज़रा"),
        ("चांद", "चाँद"),
    ],
)
def test_what_may_be_the_word_typed_another_way_is_left_in_doubt(text, word):
    assert match(text, word) is Match.MAYBE


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("मेरा", "मीरा"),
        ("मोर", "मीरा"),
        ("मारो", "मीरा"),
        ("मीरा", "मीर"),
        ("mà", "má"),
        ("ไม่", "ไม"),
        ("ไม้", "ไม่"),
        ("かが", "かか"),
        ("عِلْم", "عَلَم"),
        ("Акылайга", "Акылай"),
        ("бакылай", "Акылай"),
        ("Alexis", "alexa"),
        ("打开台灯", "小台灯"),
        ("", "alexa"),
        ("alexa", "?"),
    ],
)
def test_words_that_sound_different_are_different(text, word):
    assert (match(text, word), same_word(text, word)) == (Match.NO, False)


def test_the_words_of_a_text_can_still_be_read():
    assert words_of("मेरा नाम, IŞIK İpek José Ёлка") == ["मेरा", "नाम", "ışık", "ipek", "josé", "ёлка"]


def test_a_phrase_is_found_among_an_aligners_words():
    assert find_word(["oh", "Hey", "Jarvis,", "hey", "you", "hey jarvis"], "hey jarvis") == [(1, 2), (5, 5)]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(categories=["L", "M", "N", "P", "Z", "Cf"], max_codepoint=0x30FF), max_size=8))
def test_any_text_is_itself_in_every_unicode_form_and_among_other_words(text):
    if words_of(text):
        assert same_word(unicodedata.normalize("NFD", text), text)
        assert match(f"one {text} two", text) is Match.YES
