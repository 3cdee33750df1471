"""Who goes to train, validation and test. No speaker is in two splits."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from kws.audio import duration_s, open_audio
from kws.errors import InputError
from kws.manifest import Manifest, Segment, Source, Split
from kws.notices import Notice, Notify, Reason

TARGET_SHARES = {Split.TRAIN: 0.8, Split.VALIDATION: 0.1, Split.TEST: 0.1}
# No false alarm in 3 hours is the least that shows "under 1 an hour" at 95% confidence.
VALIDATION_BACKGROUND_S = 3 * 3600.0
MAX_VALIDATION_BACKGROUND_SHARE = 1 / 3


def choose_split(speakers: Mapping[Split, int], alike: Sequence[Mapping[Split, int]] = ()) -> Split:
    """The split that most needs one more speaker, given how many each has.

    `alike` counts, for each trait that the newcomer told us (gender, then age), the speakers who share it. It decides
    among the splits that have room, so no split is ever a whole speaker over its share.
    """

    def lack(counts: Mapping[Split, int], split: Split) -> float:
        return round(TARGET_SHARES[split] * (sum(counts.values()) + 1) - counts.get(split, 0), 6)

    if not speakers.get(Split.TRAIN):
        return Split.TRAIN
    overdue = [split for split in Split if lack(speakers, split) >= 1]
    with_room = overdue or [split for split in Split if lack(speakers, split) > 0]
    return max(with_room, key=lambda split: [lack(counts, split) for counts in (*alike, speakers)])


def _choose_background_split(file_s: float, held_s: Mapping[Split, float]) -> Split:
    """The split for one more background file, given the seconds that each holds. Validation is filled first."""
    validation_s, total_s = held_s.get(Split.VALIDATION, 0.0), sum(held_s.values()) + file_s
    fits = round(validation_s + file_s - total_s * MAX_VALIDATION_BACKGROUND_SHARE, 3) <= 0
    if validation_s < VALIDATION_BACKGROUND_S and fits:
        return Split.VALIDATION
    return Split.TRAIN


class BackgroundSplitter:
    """Places background files one after another, by the seconds that each split holds: speech apart from noise."""

    def __init__(self, held_s: Iterable[tuple[Source, Split, float]] = ()) -> None:
        self._held_s: defaultdict[Source, defaultdict[Split, float]] = defaultdict(lambda: defaultdict(float))
        for source, split, seconds in held_s:
            self._held_s[source][split] += seconds

    def place(self, source: Source, file_s: float, given: Split | None = None) -> Split:
        """The split for one more file, which then counts towards it. A given split is kept."""
        split = given or _choose_background_split(file_s, self._held_s[source])
        self._held_s[source][split] += file_s
        return split


def seconds_of(segments: Iterable[Segment]) -> float:
    return sum((segment.end_s or duration_s(segment.recording.path)) - segment.start_s for segment in segments)


def arrival_order(speaker: str) -> bytes:
    """A sort key that is the same on every run and has nothing to do with how a data set numbers its speakers."""
    return hashlib.sha256(speaker.encode(errors="surrogateescape")).digest()


def assign_splits(manifest: Manifest) -> Manifest:
    """Give a split to every speaker who has none. Given splits are kept.

    Each origin is balanced apart, and within it those who say the wake word apart from the others. Background is
    balanced by duration, speech apart from noise.
    """
    by_speaker: defaultdict[str, list[Segment]] = defaultdict(list)
    for segment in manifest:
        by_speaker[segment.speaker].append(segment)
    splits = {segment.speaker: segment.split for segment in manifest if segment.split}
    voices: defaultdict[tuple[str, bool], Counter[Split]] = defaultdict(Counter)
    background = BackgroundSplitter()
    for speaker in sorted(by_speaker, key=lambda name: (name not in splits, arrival_order(name))):
        own = by_speaker[speaker]
        if all(segment.source.is_background for segment in own):
            splits[speaker] = background.place(own[0].source, seconds_of(own), splits.get(speaker))
        else:
            counts = voices[own[0].recording.origin, any(segment.source is Source.POSITIVE for segment in own)]
            counts[splits.setdefault(speaker, choose_split(counts))] += 1
    return Manifest.of(replace(segment, split=segment.split or splits[segment.speaker]) for segment in manifest)


def held_out_furthest(given: Iterable[tuple[str, Split | None]], notify: Notify) -> dict[str, Split]:
    """One split for each speaker. Of several, test comes before validation, so that no test voice is trained on."""
    seen: defaultdict[str, set[Split]] = defaultdict(set)
    for speaker, split in given:
        if split:
            seen[speaker].add(split)
    chosen = {speaker: max(splits, key=list(Split).index) for speaker, splits in seen.items()}
    for speaker in (speaker for speaker, splits in seen.items() if len(splits) > 1):
        notify(Notice(speaker, Reason.SEVERAL_SPLITS, chosen[speaker]))
    return chosen


def refuse_leaks(manifest: Manifest) -> None:
    """Raise if one speaker, or the same stretch of the same audio under any name, is in two splits."""
    digests = {}
    for path in {segment.recording.path for segment in manifest}:
        with open_audio(path) as file:
            digests[path] = hashlib.file_digest(file, "sha256").digest()  # type: ignore[arg-type]
    speakers: dict[str, Segment] = {}
    stretches: dict[tuple[bytes, float], Segment] = {}
    for segment in manifest:
        if (first := speakers.setdefault(segment.speaker, segment)).split != segment.split:
            raise InputError(f"Speaker {segment.speaker} is in both {first.split} and {segment.split}.")
        first = stretches.setdefault((digests[segment.recording.path], segment.start_s), segment)
        if first.split != segment.split:
            raise InputError(f"The same audio is in {first.split} ({first.id}) and in {segment.split} ({segment.id}).")
