"""One pass over a wake word's clips, from which any count by speaker trait and kind of clip can be read."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Count, F, Max, Min, Sum
from numpy.typing import NDArray

from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import BACKGROUND_SOURCES, SOURCES, SPLITS, Kind, Review
from webapp.corpus.models import Speaker

_UNTOLD = {"gender": "", "age_band": "", "region": "", "device": "", "may_publish": False}


class Cell(NamedTuple):
    split: str
    kind: str
    source: str
    review: str

    @property
    def is_speech(self) -> bool:
        return self.source not in BACKGROUND_SOURCES

    @property
    def is_real_speech(self) -> bool:
        return self.is_speech and self.kind != Kind.SYNTHETIC

    @property
    def is_real_positive(self) -> bool:
        return self.source == Source.POSITIVE and self.kind != Kind.SYNTHETIC


@dataclass(slots=True)
class Tally:
    speakers: int = 0
    clips: int = 0
    seconds: float = 0

    @property
    def minutes(self) -> float:
        return self.seconds / 60


@dataclass(frozen=True, slots=True)
class Leader:
    """The speaker with the most clips in a split."""

    speaker_id: int = 0
    clips: int = 0


_CELLS = [Cell(*values) for values in product(SPLITS, Kind.values, SOURCES, Review.values)]
_CELL_NUMBERS: dict[tuple[str, ...], int] = {cell: number for number, cell in enumerate(_CELLS)}
_SPLIT_OF_CELL = np.array([list(SPLITS).index(cell.split) for cell in _CELLS])


class ClipCounts:
    """Rejected clips are left out. The arrays have an entry for each speaker and cell, in order of speaker."""

    def __init__(self, word: WakeWord) -> None:
        # Each query reads every clip's index entry. Side by side, they take as long as the longest.
        with ThreadPoolExecutor(1) as beside:
            words, copies = beside.submit(_count_by_word, word), beside.submit(_audio_in_two_splits, word)
            beside.submit(lambda: connection.close())  # that thread's own
            self._cell, self._speaker, self._clips, milliseconds = _count_by_speaker_and_cell(word).T.copy()
        self.words, self.audio_in_two_splits = words.result(), copies.result()
        self._seconds = milliseconds / 1000
        self._split = _SPLIT_OF_CELL[self._cell]
        self._told = list(Speaker.objects.exclude(**_UNTOLD).values_list("pk", *_UNTOLD))
        self._trait_masks: dict[tuple[str, object], NDArray[np.bool_]] = {}

    def count(self, wanted: Callable[[Cell], bool], **traits: object) -> dict[str, Tally]:
        """By split: the wanted clips of speakers with these traits, and how many speakers gave any."""
        chosen = self._choose(wanted, traits)
        split = self._split[chosen]
        first_of_speaker = np.diff(self._speaker[chosen] * len(SPLITS) + split, prepend=-1) != 0
        weights = (first_of_speaker, self._clips[chosen], self._seconds[chosen])
        speakers, clips, seconds = (np.bincount(split, weight, len(SPLITS)) for weight in weights)
        return {name: Tally(int(speakers[n]), int(clips[n]), float(seconds[n])) for n, name in enumerate(SPLITS)}

    def leader(self, wanted: Callable[[Cell], bool], split: str) -> Leader:
        chosen = self._choose(lambda cell: cell.split == split and wanted(cell), {})
        speakers, places = np.unique(self._speaker[chosen], return_inverse=True)
        clips = np.bincount(places, self._clips[chosen])
        return Leader(int(speakers[clips.argmax()]), int(clips.max())) if len(clips) else Leader()

    def speakers_in_two_splits(self) -> list[int]:
        crosses = (np.diff(self._speaker) == 0) & (np.diff(self._split) != 0)
        return sorted(set(self._speaker[1:][crosses].tolist()))

    def _choose(self, wanted: Callable[[Cell], bool], traits: dict[str, object]) -> NDArray[np.int64]:
        mask = np.array([wanted(cell) for cell in _CELLS])[self._cell]
        for trait, value in traits.items():
            mask &= self._having(trait, value)
        return np.flatnonzero(mask)

    def _having(self, trait: str, value: object) -> NDArray[np.bool_]:
        if (trait, value) not in self._trait_masks:
            # Those who told us nothing were not fetched, so they are found as everyone else.
            column, untold = 1 + list(_UNTOLD).index(trait), value == _UNTOLD[trait]
            ids = [row[0] for row in self._told if (row[column] == value) != untold]
            self._trait_masks[trait, value] = np.isin(self._speaker, ids, invert=untold)
        return self._trait_masks[trait, value]


def _count_by_word(word: WakeWord) -> Mapping[str, Mapping[str, Tally]]:
    """By label and split, without speakers."""
    clips = word.clips.filter(label__gt="").exclude(review=Review.REJECTED).values_list("label", "split")
    words: defaultdict[str, defaultdict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for label, split, count, seconds in clips.annotate(Count("split"), Sum("duration_s")):
        words[label][split] = Tally(clips=count, seconds=seconds)
    return words


def _audio_in_two_splits(word: WakeWord) -> list[str]:
    """The first few hashes. Finding the repeats first takes a third of the time of comparing every clip's splits."""
    repeats = word.clips.values("sha256").annotate(count=Count("*")).filter(count__gt=1).values("sha256")
    hashes = word.clips.filter(sha256__in=repeats).exclude(review=Review.REJECTED).values_list("sha256")
    return [row[0] for row in hashes.annotate(first=Min("split"), last=Max("split")).filter(first__lt=F("last"))[:3]]


def _count_by_speaker_and_cell(word: WakeWord) -> NDArray[np.int64]:
    """Rows of cell, speaker, clips and milliseconds, by speaker and then by cell.

    Each cell's rows come as one string of numbers: as Python objects, they would take longer than the query.
    """
    clips = word.clips.exclude(review=Review.REJECTED).annotate(who=F("speaker")).values("who", *Cell._fields)
    counted, parameters = clips.annotate(clips=Count("*"), seconds=Sum("duration_s")).query.sql_with_params()
    join = "group_concat" if connection.vendor == "sqlite" else "string_agg"
    numbers = "who || ' ' || clips || ' ' || CAST(ROUND(seconds * 1000) AS BIGINT)"
    fields, parts = ", ".join(Cell._fields), [np.empty((0, 4), np.int64)]
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {fields}, {join}({numbers}, ' ') FROM ({counted}) AS counted GROUP BY {fields}", parameters
        )
        for *cell, text in cursor.fetchall():
            own = np.fromstring(text, np.int64, sep=" ").reshape(-1, 3)
            parts.append(np.insert(own, 0, _CELL_NUMBERS[tuple(cell)], axis=1))
    rows = np.concatenate(parts)
    return rows[np.argsort(rows[:, 1] * len(_CELLS) + rows[:, 0])]
