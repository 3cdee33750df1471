"""Finding a wake word by what someone typed, and locking it."""

import difflib

from django.core.exceptions import ValidationError

from kws.errors import InputError
from kws.spelling import same_word, words_of
from kws.training.phonetics.pronunciation import guess_language
from webapp.campaigns.languages import language_code
from webapp.campaigns.models import WakeWord, word_slug

_TYPO = 0.8  # one letter in five


def word_like(text: str) -> WakeWord | None:
    """The word that is spelt like this, or else the one that has the same name in addresses."""
    words = list(WakeWord.objects.all())
    spelt_alike = (word for word in words if same_word(word.text, text))
    return next(spelt_alike, None) or next((word for word in words if word.slug == word_slug(text)), None)


def find_word(text: str | None) -> WakeWord:
    """The named word, or the only one that there is."""
    words = list(WakeWord.objects.all())
    matches = words if text is None else [word for word in words if word == word_like(text)]
    if len(matches) != 1:
        known = ", ".join(word.text for word in words) or "none yet"
        raise InputError(f"Name one of this site's wake words with --word ({known}).")
    return matches[0]


def find_or_create_word(text: str, *, language: str | None = None) -> tuple[WakeWord, bool]:
    if word := word_like(text):
        if not same_word(word.text, text):
            raise InputError(f"This site spells that wake word «{word.text}».")
        return word, False
    known = {" ".join(words_of(word.text)): word for word in WakeWord.objects.all()}
    for close in difflib.get_close_matches(" ".join(words_of(text)), known, n=1, cutoff=_TYPO):
        raise InputError(f"Did you mean «{known[close]}»? If «{text}» is a new word, make it in the console first.")
    try:
        word = WakeWord(text=text.strip(), language=language_code(language or guess_language(text)))
        word.full_clean(exclude=["slug"])
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    word.save()
    return word, True


def lock_word(word: WakeWord) -> None:
    """Until the transaction ends, nobody else changes this word's splits, exports or models."""
    WakeWord.objects.select_for_update(no_key=True).get(pk=word.pk)
