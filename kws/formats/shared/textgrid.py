"""The words of a Praat TextGrid, in its long or its short text form."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from kws.errors import InputError
from kws.manifest import MAX_TIME_S, TimedWord

# Praat itself reads only the quoted texts and the numbers that stand alone. The rest is comment.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])(-?\d[\d.]*(?:[eE][-+]?\d+)?)(?!\S)')
# As the Montreal Forced Aligner ("words", "Anna - words") and MAUS ("ORT-MAU") name it.
_WORD_TIER = re.compile(r"(.* - )?words?|ort(-mau)?|слова|сөздөр", re.IGNORECASE)


def read_textgrid(path: Path) -> list[TimedWord]:
    content = path.read_bytes()
    # Praat saves UTF-16 once a text has a letter outside ASCII, and aligners save UTF-8.
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)) else "utf-8-sig"
    try:
        tiers = _interval_tiers(
            found[2] or found[1].replace('""', '"') for found in _TOKEN.finditer(content.decode(encoding))
        )
    except (StopIteration, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a TextGrid saved as text in UTF-8 or UTF-16.") from error
    chosen = [words for name, words in tiers if _WORD_TIER.fullmatch(name.strip())]
    if not chosen and len(tiers) > 1:
        names = ", ".join(name for name, _ in tiers)
        raise InputError(f'{path} has the tiers {names}. Name the one that holds the words "words".')
    return sorted(
        (word for words in chosen or [words for _, words in tiers] for word in words), key=lambda w: w.start_s
    )


def _interval_tiers(tokens: Iterator[str]) -> list[tuple[str, list[TimedWord]]]:
    _, kind, _, _, tier_count = [next(tokens) for _ in range(5)]
    if kind != "TextGrid":
        raise ValueError(kind)
    tiers = []
    for _ in range(int(tier_count)):
        kind, name, _, _, count = [next(tokens) for _ in range(5)]
        has_intervals = kind == "IntervalTier"
        rows = [[next(tokens) for _ in range(3 if has_intervals else 2)] for _ in range(int(count))]
        if has_intervals:
            words = [TimedWord(text.strip(), float(start), float(end)) for start, end, text in rows if text.strip()]
            if not all(0 <= word.start_s <= word.end_s < MAX_TIME_S for word in words):
                raise ValueError(name)
            tiers.append((name, words))
    return tiers
