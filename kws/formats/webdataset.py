"""WebDataset shards: `data/<split>/audio/<split>-000.tar`, each sample a whole recording and a JSON of its segments."""

import csv
import io
import json
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from kws.audio import duration_s, member_path, open_audio
from kws.errors import InputError
from kws.formats.shared.output import Output
from kws.formats.shared.tables import as_text, scratch_database, split_named
from kws.formats.shared.tar_streams import TarWriter
from kws.formats.shared.word_times import CTM_NAME, append_ctm
from kws.formats.shared.writing import (
    NAMES_SCHEMA,
    Audio,
    Recordings,
    Skip,
    as_wav,
    plain_name,
    rewound,
    unique_name,
    within,
)
from kws.manifest import MAX_TIME_S, Recording, Segment, Source, Split
from kws.notices import Notify, log_notice

MAX_SHARD_BYTES, MAX_SHARD_SAMPLES = 500_000_000, 5000
_MIXED = "mixed"  # in place of a source, for a recording whose segments have several
_MAX_JSON_BYTES = 50 << 20
_SHARDS = "data/*/audio/*.tar"
_COLUMNS = ("key", "shard", "rec_id", "rel_path", "wav_format", "id", "start", "end", "duration", "text", "spk")


def recognises(folder: Path) -> bool:
    return any(folder.glob(_SHARDS))


def read(folder: Path, notify: Notify = log_notice) -> Iterator[Segment]:
    for shard in sorted(folder.glob(_SHARDS)):
        if not shard.name.startswith("."):
            try:
                yield from _read_shard(shard, split_named(shard.parent.parent.name))
            except (tarfile.TarError, EOFError) as error:
                raise InputError(f"{shard} is damaged, or is not an uncompressed tar: {error}.") from error


def _read_shard(shard: Path, split: Split | None) -> Iterator[Segment]:
    with tarfile.open(shard, "r:") as tar:
        files = (member for member in tar if member.isfile() and not Path(member.name).name.startswith("."))
        for key, members in groupby(files, lambda member: member.name.removeprefix("./").partition(".")[0]):
            parts = {Path(member.name).suffix.lower(): member for member in members}
            described, audio = parts.pop(".json", None), parts.get(".wav") or next(iter(parts.values()), None)
            if not (described and audio and described.size <= _MAX_JSON_BYTES and (file := tar.extractfile(described))):
                raise InputError(f"{shard}: sample {key} needs an audio file and a JSON file, next to each other.")
            path = member_path(shard, audio.name, offset=audio.offset_data, size=audio.size)
            try:
                yield from _segments(json.load(file), path, split)
            except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
                raise InputError(
                    f"{shard}: {key}.json needs rec_id and segments, each with id, spk, text, start and a later end."
                ) from error


def _segments(sample: dict[str, Any], path: Path, split: Split | None) -> Iterator[Segment]:
    # The schema has no field for the source, so we write it as the first folder of `rel_path`.
    rel_path = str(sample.get("rel_path", ""))
    named, _, rest = rel_path.partition("/")
    recording = Recording(str(sample["rec_id"]), path, original_path=rest if named in (*Source, _MIXED) else rel_path)
    source = Source(named) if named in list(Source) else Source.BASE_NEG
    for each in sample["segments"]:
        start_s, end_s = float(each["start"]), float(each["end"])
        if not 0 <= start_s < end_s < MAX_TIME_S:
            raise ValueError(f"a segment cannot run from {start_s} to {end_s} s")
        speaker, text = str(each["spk"] or recording.id), str(each["text"] or "")
        yield Segment(str(each["id"]), recording, speaker, source, text, start_s, end_s, split)


def write(
    recordings: Recordings, out: Output, skip: Skip, *, shard_bytes: int = MAX_SHARD_BYTES, original_bytes: bool = False
) -> None:
    """A WAV file is stored as it is. Other audio becomes 16 kHz WAV, unless `original_bytes` keeps that too."""
    splits: dict[Split, _SplitWriter] = {}
    ctm = out.folder / CTM_NAME
    with scratch_database(NAMES_SCHEMA) as database, ExitStack() as writers:

        def add(segments: list[Segment], audio: Audio, suffix: str) -> None:
            recording, split = segments[0].recording, segments[0].split or Split.TRAIN
            if kept := within(segments, audio.duration_s, skip):
                key, sources = unique_name(database, "key", plain_name(recording.id)), {s.source for s, _ in kept}
                rel_path = f"{sources.pop() if len(sources) == 1 else _MIXED}/{recording.original_path or f'{key}.wav'}"
                about = {"rec_id": key, "rel_path": rel_path, "wav_format": audio.format}
                if split not in splits:
                    splits[split] = writers.enter_context(closing(_SplitWriter(out, split, shard_bytes)))
                splits[split].add(key, suffix, audio, about, [_describe(segment, end_s) for segment, end_s in kept])
                append_ctm(ctm, key, segments)

        for segments in recordings:
            recording = segments[0].recording
            opened = (
                _as_it_is(recording) if original_bytes else as_wav(recording.path, scratch=out.folder, any_wav=True)
            )
            try:
                with opened as audio:
                    add(segments, audio, audio.format if original_bytes else "wav")
            except InputError as error:
                skip(segments, str(error))


@contextmanager
def _as_it_is(recording: Recording) -> Iterator[Audio]:
    with open_audio(recording.path) as file:
        yield rewound(file, duration_s(recording.path), _suffix(recording))


def _suffix(recording: Recording) -> str:
    """Loaders choose a decoder by it. A file inside a shard has its place after an "@"."""
    suffix = recording.path.suffix.partition("@")[0].removeprefix(".").lower()
    return plain_name(suffix) if suffix not in ("", "json") else "audio"


def card_header(out: Path) -> str:
    """The part of a data card's YAML from which `datasets` learns the shards."""
    splits = [split for split in Split if (out / "data" / split).is_dir()]
    files = "".join(f"  - split: {split}\n    path: data/{split}/audio/*.tar\n" for split in splits)
    return f"configs:\n- config_name: default\n  data_files:\n{files}"


def _describe(segment: Segment, end_s: float) -> dict[str, object]:
    start_s = float(segment.start_s)  # never an integer: `datasets` takes its schema from the first few samples
    times = {"start": round(start_s, 7), "end": round(float(end_s), 7)}
    return {
        "id": segment.id,
        **times,
        "text": segment.text,
        "spk": segment.speaker,
        "duration": round(end_s - start_s, 7),
    }


class _SplitWriter:
    def __init__(self, out: Output, split: Split, shard_bytes: int) -> None:
        folder = out.folder / "data" / split
        (folder / "audio").mkdir(parents=True)
        self._out, self._folder, self._shard_bytes, self._shards, self._samples = out, folder, shard_bytes, 0, 0
        self._metadata_file = (folder / "metadata.csv").open("w", encoding="utf-8", newline="")
        self._metadata = csv.DictWriter(self._metadata_file, _COLUMNS)
        self._metadata.writeheader()
        self._open_shard()

    def add(
        self, key: str, suffix: str, audio: Audio, recording: dict[str, str], segments: list[dict[str, object]]
    ) -> None:
        described = json.dumps({**recording, "segments": segments}, ensure_ascii=False).encode()
        # Headers and the archive's end take up to two records.
        is_full = self._tar.offset + audio.size + len(described) + 2 * tarfile.RECORDSIZE > self._shard_bytes
        if self._samples >= MAX_SHARD_SAMPLES or (is_full and self._samples):
            self._close_shard()
            self._open_shard()
        self._tar.add(f"{key}.{suffix}", audio.file, audio.size)
        self._tar.add(f"{key}.json", io.BytesIO(described), len(described))
        self._samples += 1
        for segment in segments:
            texts = {name: as_text(str(segment[name])) for name in ("id", "text", "spk")}
            self._metadata.writerow({"key": key, "shard": self._shard_name, **recording, **segment, **texts})

    def close(self) -> None:
        self._close_shard()
        self._metadata_file.close()

    def _close_shard(self) -> None:
        self._tar.close()
        self._out.done_with(self._folder / "audio" / self._shard_name)

    def _open_shard(self) -> None:
        self._shard_name = f"{self._folder.name}-{self._shards:03}.tar"
        self._tar = TarWriter(self._folder / "audio" / self._shard_name)
        self._shards, self._samples = self._shards + 1, 0
