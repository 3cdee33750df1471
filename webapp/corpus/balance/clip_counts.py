"""A wake word's clips, counted once, so that any count by split, kind of clip and speaker trait can be read off."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, F, Max, Min, Sum

from kws.manifest import Source
from webapp.campaigns.models import WakeWord
from webapp.corpus.choices import BACKGROUND_SOURCES, SPLITS, Kind, Review
from webapp.corpus.models import Speaker
from webapp.corpus.traits import TRAITS

_SPEAKER_FIELDS = (*TRAITS, "may_publish")


class ClipGroup(NamedTuple):
    """What the clips of a group have in common."""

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


Wanted = Callable[[ClipGroup], bool]


@dataclass(slots=True)
class Tally:
    speakers: int = 0
    clips: int = 0
    seconds: float = 0

    @property
    def minutes(self) -> float:
        return self.seconds / 60

    def add(self, speakers: int, clips: int, seconds: float) -> None:
        self.speakers += speakers
        self.clips += clips
        self.seconds += seconds


@dataclass(frozen=True, slots=True)
class Leader:
    """The speaker with the most clips in a split."""

    speaker_id: int = 0
    clips: int = 0


def total(tallies: Iterable[Tally]) -> Tally:
    summed = Tally()
    for tally in tallies:
        summed.add(tally.speakers, tally.clips, tally.seconds)
    return summed


def _by_split() -> dict[str, Tally]:
    return {split: Tally() for split in SPLITS}


class ClipCounts:
    """Rejected clips are left out."""

    def __init__(self, word: WakeWord) -> None:
        self._word, self._counted = word, word.clips.exclude(review=Review.REJECTED)
        clips: defaultdict[tuple[str, ...], dict[int, int]] = defaultdict(dict)
        seconds: defaultdict[tuple[str, ...], dict[int, float]] = defaultdict(dict)
        rows = self._counted.values_list("speaker", *ClipGroup._fields).annotate(Count("split"), Sum("duration_s"))
        for row in rows:
            speaker, group = row[0], row[1:-2]
            clips[group][speaker], seconds[group][speaker] = row[-2:]
        # For each group, what each of its speakers gave.
        self._clips = {ClipGroup(*group): by_speaker for group, by_speaker in clips.items()}
        self._seconds = {ClipGroup(*group): by_speaker for group, by_speaker in seconds.items()}

    def count(self, wanted: Wanted) -> dict[str, Tally]:
        """By split: the wanted clips, and how many speakers gave any."""
        tallies = _by_split()
        for group in filter(wanted, self._clips):
            tallies[group.split].add(0, sum(self._clips[group].values()), sum(self._seconds[group].values()))
        for split, tally in tallies.items():
            tally.speakers = len(self._speakers(wanted, split))
        return tallies

    def real_speech_by(self, trait: str) -> Mapping[object, Mapping[str, Tally]]:
        """By the value of a trait, and then by split. A value that nobody has gives zeros."""
        tallies: defaultdict[object, dict[str, Tally]] = defaultdict(_by_split)
        column = _SPEAKER_FIELDS.index(trait)
        for (traits, split), tally in self._real_speech_by_traits.items():
            tallies[traits[column]][split].add(tally.speakers, tally.clips, tally.seconds)
        return tallies

    def speakers_by(self, trait: str, wanted: Wanted, split: str) -> Counter[object]:
        column = _SPEAKER_FIELDS.index(trait)
        return Counter(self._traits[speaker][column] for speaker in self._speakers(wanted, split))

    def leader(self, wanted: Wanted, split: str) -> Leader:
        clips: Counter[int] = Counter()
        for group in filter(wanted, self._clips):
            if group.split == split:
                clips.update(self._clips[group])
        return Leader(*clips.most_common(1)[0]) if clips else Leader()

    def by_label(self) -> Mapping[str, Mapping[str, Tally]]:
        """By label and split, without speakers."""
        tallies: defaultdict[str, dict[str, Tally]] = defaultdict(_by_split)
        rows = self._counted.filter(label__gt="").values_list("label", "split")
        for label, split, clips, seconds in rows.annotate(Count("split"), Sum("duration_s")):
            tallies[label][split].add(0, clips, seconds)
        return tallies

    def speakers_in_two_splits(self) -> list[int]:
        splits = Counter(speaker for split in SPLITS for speaker in self._speakers(lambda group: True, split))
        return sorted(speaker for speaker, count in splits.items() if count > 1)

    def audio_in_two_splits(self, limit: int) -> list[str]:
        """Its hashes. Finding the repeats first takes a third of the time of comparing every clip's splits."""
        repeats = self._word.clips.values("sha256").annotate(count=Count("*")).filter(count__gt=1).values("sha256")
        hashes = self._counted.filter(sha256__in=repeats).values_list("sha256")
        leaked = hashes.annotate(first=Min("split"), last=Max("split")).filter(first__lt=F("last"))
        return [row[0] for row in leaked[:limit]]

    def _speakers(self, wanted: Wanted, split: str) -> set[int]:
        return set[int]().union(*(own for group, own in self._clips.items() if group.split == split and wanted(group)))

    @cached_property
    def _traits(self) -> Mapping[int, tuple[object, ...]]:
        """By speaker. One who was erased since the count has told nothing."""
        untold = tuple(getattr(Speaker(), field) for field in _SPEAKER_FIELDS)
        told = Speaker.objects.exclude(**dict(zip(_SPEAKER_FIELDS, untold, strict=True)))
        return defaultdict(lambda: untold, {row[0]: row[1:] for row in told.values_list("pk", *_SPEAKER_FIELDS)})

    @cached_property
    def _real_speech_by_traits(self) -> Mapping[tuple[tuple[object, ...], str], Tally]:
        """By all of a speaker's traits together, and split."""
        tallies: defaultdict[tuple[tuple[object, ...], str], Tally] = defaultdict(Tally)
        for group, by_speaker in self._clips.items():
            if group.is_real_speech:
                for (speaker, clips), seconds in zip(by_speaker.items(), self._seconds[group].values(), strict=True):
                    tallies[self._traits[speaker], group.split].add(0, clips, seconds)
        for split in SPLITS:
            for speaker in self._speakers(lambda group: group.is_real_speech, split):
                tallies[self._traits[speaker], split].speakers += 1
        return tallies
