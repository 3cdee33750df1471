"""A Speech Commands folder: `<word>/<speaker>_nohash_<n>.wav`, with optional lists that name the held-out files."""

import hashlib
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from anyascii import anyascii

from kws.audio import SAMPLE_RATE, Samples, encode_wav
from kws.errors import InputError
from kws.formats.folder import background_segment, entries, may_be_audio
from kws.formats.shared.cutting import Cut, cut_recording
from kws.formats.shared.output import Output
from kws.formats.shared.tables import find, read_lines, read_rows, scratch_database
from kws.formats.shared.writing import NAMES_SCHEMA, Recordings, Skip, add_as_wav, plain_name, unique_name
from kws.manifest import Recording, Segment, Source, Split
from kws.notices import Notice, Notify, Reason, log_notice
from kws.quality import locate_word
from kws.spelling import words_of

_NOISE_FOLDERS = ("_background_noise_", "_silence_")
_LISTS = {"validation_list.txt": Split.VALIDATION, "testing_list.txt": Split.TEST}
_WORDS = "words.tsv"  # ours, and optional: each ASCII folder name, its text and its source
_NAME = re.compile(r"(?P<speaker>.+?)(?:_nohash)?_\d+", re.IGNORECASE)
# Without `_nohash_`, only the original's 8 hex digits tell a speaker from a podcast's `episode_12`.
_TELLING_NAME = re.compile(r"(?:.+_nohash|(?!20\d{6})[0-9a-f]{8})_\d+", re.IGNORECASE)


def hashed_split(speaker: str) -> Split:
    """The split that TensorFlow gives a speaker. It ignores the lists."""
    percent = int(hashlib.sha1(speaker.encode()).hexdigest(), 16) % 2**27 * 100 / (2**27 - 1)
    return Split.VALIDATION if percent < 10 else Split.TEST if percent < 20 else Split.TRAIN


def alias_in(split: Split, speaker: str) -> str:
    """A stable name for a speaker, which TensorFlow's hash puts in the same split as the lists do."""
    aliases = (hashlib.sha256(f"{speaker}/{attempt}".encode()).hexdigest()[:12] for attempt in itertools.count())
    return next(alias for alias in aliases if hashed_split(alias) == split)


def recognises(folder: Path) -> bool:
    return has_tables(folder) or any(speaker_in(path.stem) for path in folder.glob("[!.]*/[!.]*"))


def has_tables(folder: Path) -> bool:
    return any(find(folder, name) for name in _LISTS)


def speaker_in(stem: str) -> str | None:
    """The speaker, if a file is plainly named as in Speech Commands."""
    found = _NAME.fullmatch(stem)
    return found["speaker"] if found and _TELLING_NAME.fullmatch(stem) else None


def read(folder: Path, notify: Notify = log_notice) -> Iterator[Segment]:
    lists = {path: split for name, split in _LISTS.items() if (path := find(folder, name))}
    listed = {_key(line): split for path, split in lists.items() for _, line in read_lines(path)}
    words = _read_words(folder / _WORDS) if (folder / _WORDS).is_file() else {}
    for word in filter(Path.is_dir, entries(folder)):
        text, source = words.get(word.name.lower(), (word.name.replace("_", " ").strip(), Source.BASE_NEG))
        for path in filter(Path.is_file, entries(word)):
            name = f"{word.name}/{path.name}"
            if not may_be_audio(path):
                notify(Notice(name, Reason.NOT_AUDIO))
            elif word.name.lower() in _NOISE_FOLDERS:
                yield background_segment(path, name, Source.NOISE)
            elif match := _NAME.fullmatch(path.stem):
                split = listed.get(_key(name), Split.TRAIN) if listed or words else None
                yield Segment(name, Recording(name, path), match["speaker"], source, text, split=split)
            else:
                raise InputError(f"{path} is not named <speaker>_nohash_<number>, so its speaker is unknown.")


def _read_words(path: Path) -> dict[str, tuple[str, Source]]:
    words = {}
    for number, row in read_rows(path, ("folder", "text")):
        if (source := row.get("source", "").lower() or Source.BASE_NEG) not in list(Source):
            raise InputError(f"{path}, line {number}: the source must be one of {', '.join(Source)}.")
        words[row["folder"].lower()] = row["text"], Source(source)
    return words


def _key(name: str) -> str:
    """A listed file's name without what copying and converting change: slashes, case, Unicode form and suffix."""
    plain = name.strip().replace("\\", "/").removeprefix("./")
    return unicodedata.normalize("NFC", plain.rsplit(".", 1)[0].casefold())


def speaker_name(segment: Segment) -> str:
    """A speaker keeps their id if it is plain and hashes to their split, and otherwise gets an alias."""
    speaker, split = segment.speaker, segment.split or hashed_split(segment.speaker)
    is_fit = re.fullmatch("[a-z0-9-]{1,64}", speaker) and hashed_split(speaker) == split
    return speaker if is_fit else alias_in(split, speaker)


def write(recordings: Recordings, out: Output, skip: Skip) -> None:
    folders: dict[str, tuple[str, Source]] = {}
    schema = f"{NAMES_SCHEMA} CREATE TABLE counts (stem PRIMARY KEY, last) WITHOUT ROWID"
    count = "INSERT INTO counts VALUES (?, 0) ON CONFLICT (stem) DO UPDATE SET last = last + 1"
    with scratch_database(schema) as database, ExitStack() as files:
        lists = {split: files.enter_context((out.folder / name).open("w")) for name, split in _LISTS.items()}
        for segment, second in _seconds(recordings, out, skip, name_noise=lambda n: unique_name(database, "noise", n)):
            text = " ".join(words_of(segment.text))
            if text not in folders:
                ascii_name = re.sub(r"[^a-z0-9]+", "_", anyascii(text).lower()).strip("_")[:60] or "unknown"
                folders[text] = unique_name(database, "word", ascii_name), segment.source
            speaker = speaker_name(segment)
            split = hashed_split(speaker)
            stem = f"{folders[text][0]}/{speaker}_nohash_"
            database.execute(count, (stem,))
            [(number,)] = database.execute("SELECT last FROM counts WHERE stem = ?", (stem,))
            wav = encode_wav(second)
            out.add(f"{stem}{number}.wav", io.BytesIO(wav), len(wav))
            if split in lists:
                print(f"{stem}{number}.wav", file=lists[split])
    rows = [("folder", "text", "source"), *((name, text, source) for text, (name, source) in folders.items())]
    (out.folder / _WORDS).write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def _seconds(
    recordings: Recordings, out: Output, skip: Skip, *, name_noise: Callable[[str], str]
) -> Iterator[tuple[Segment, Samples]]:
    """Each word as one second of audio. Noise is written on the way."""
    for segments in recordings:
        skip([s for s in segments if s.source is Source.PODCAST], "the format has no place for continuous speech")
        words = [segment for segment in segments if not segment.source.is_background]
        try:
            if all(segment.source is Source.NOISE for segment in segments):
                name = name_noise(plain_name(anyascii(segments[0].recording.id)))
                add_as_wav(segments[0].recording.path, out, f"{_NOISE_FOLDERS[0]}/{name}.wav")
            else:
                skip([s for s in segments if s.source is Source.NOISE], "noise must be a recording of its own")
            for cut in cut_recording(words) if words else ():
                words.remove(cut.segment)
                if (second := _one_second(cut)) is None:
                    skip([cut.segment], "it does not fit in 1 s" if len(cut.samples) else "it has no audio")
                else:
                    yield cut.segment, second
        except InputError as error:
            skip(words or segments, str(error))


def _one_second(cut: Cut) -> Samples | None:
    """The second with the word in its middle, unless that would cut the word."""
    samples, segment = cut.samples, cut.segment
    if not len(samples):
        return None
    duration_s = len(samples) / SAMPLE_RATE
    start_s, end_s = segment.start_s - cut.offset_s, min((segment.end_s or np.inf) - cut.offset_s, duration_s)
    is_whole_file = end_s - start_s > duration_s - 0.01
    if is_whole_file and duration_s > 1:
        start_s, end_s = locate_word(samples, segment.text) or (start_s, end_s)
    if round((end_s - start_s) * SAMPLE_RATE) > SAMPLE_RATE:
        return None
    first = int(np.clip(round((start_s + end_s - 1) / 2 * SAMPLE_RATE), 0, max(len(samples) - SAMPLE_RATE, 0)))
    second = samples[first : first + SAMPLE_RATE]
    return second if len(second) == SAMPLE_RATE else np.pad(second, (0, SAMPLE_RATE - len(second)))
