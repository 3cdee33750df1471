"""WebDataset shards: `data/<split>/audio/<split>-000.tar`, each sample a whole recording and a JSON of its segments."""

import csv
import io
import json
import math
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path
from typing import Any

from kws.audio import member_path
from kws.errors import InputError
from kws.formats.shared.tables import as_text, scratch_database, split_named
from kws.formats.shared.writing import NAMES_SCHEMA, Recordings, Skip, copy_as_wav, plain_name, unique_name, within
from kws.manifest import Recording, Segment, Source, Split
from kws.notices import Notify, log_notice

MAX_SHARD_BYTES, MAX_SHARD_SAMPLES = 500 << 20, 5000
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
                raise InputError(f"{shard}: {key}.json does not describe segments ({error!r}).") from error


def _segments(sample: dict[str, Any], path: Path, split: Split | None) -> Iterator[Segment]:
    recording = Recording(str(sample["rec_id"]), path)
    # The schema has no field for the source, so we write it as the first folder of `rel_path`.
    named = str(sample.get("rel_path", "")).partition("/")[0]
    source = Source(named) if named in list(Source) else Source.BASE_NEG
    for each in sample["segments"]:
        start_s, end_s = float(each["start"]), float(each["end"])
        if not 0 <= start_s < end_s < math.inf:
            raise ValueError(f"a segment cannot run from {start_s} to {end_s} s")
        speaker, text = str(each["spk"] or recording.id), str(each["text"] or "")
        yield Segment(str(each["id"]), recording, speaker, source, text, start_s, end_s, split)


def write(recordings: Recordings, out: Path, skip: Skip) -> None:
    """With no split given, everything is train."""
    splits: dict[Split, _SplitWriter] = {}
    staged = out / ".recording.wav"
    with scratch_database(NAMES_SCHEMA) as database, ExitStack() as writers:
        for segments in recordings:
            recording, split = segments[0].recording, segments[0].split or Split.TRAIN
            staged.unlink(missing_ok=True)  # ext4 flushes a file that is overwritten in place
            try:
                duration_s, wav_format = copy_as_wav(recording.path, staged, any_wav=True)
            except InputError as error:
                skip(segments, str(error))
                continue
            if kept := within(segments, duration_s, skip):
                key, sources = unique_name(database, "key", plain_name(recording.id)), {s.source for s, _ in kept}
                rel_path = f"{sources.pop() if len(sources) == 1 else 'mixed'}/{key}.wav"
                described = [_describe(segment, end_s) for segment, end_s in kept]
                if split not in splits:
                    splits[split] = writers.enter_context(closing(_SplitWriter(out / "data" / split)))
                splits[split].add(
                    key, staged, {"rec_id": key, "rel_path": rel_path, "wav_format": wav_format}, described
                )
    staged.unlink(missing_ok=True)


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
    def __init__(self, folder: Path) -> None:
        (folder / "audio").mkdir(parents=True)
        self._folder, self._shards, self._samples = folder, 0, 0
        self._metadata_file = (folder / "metadata.csv").open("w", encoding="utf-8", newline="")
        self._metadata = csv.DictWriter(self._metadata_file, _COLUMNS)
        self._metadata.writeheader()
        self._open_shard()

    def add(self, key: str, wav: Path, recording: dict[str, str], segments: list[dict[str, object]]) -> None:
        if self._samples >= MAX_SHARD_SAMPLES or self._tar.offset >= MAX_SHARD_BYTES:
            self._tar.close()
            self._open_shard()
        described = json.dumps({**recording, "segments": segments}, ensure_ascii=False).encode()
        with wav.open("rb") as audio:
            for suffix, size, file in (
                ("wav", wav.stat().st_size, audio),
                ("json", len(described), io.BytesIO(described)),
            ):
                member = tarfile.TarInfo(f"{key}.{suffix}")
                member.size = size
                self._tar.addfile(member, file)
        self._samples += 1
        for segment in segments:
            texts = {name: as_text(str(segment[name])) for name in ("id", "text", "spk")}
            self._metadata.writerow({"key": key, "shard": self._shard_name, **recording, **segment, **texts})

    def close(self) -> None:
        self._tar.close()
        self._metadata_file.close()

    def _open_shard(self) -> None:
        self._shard_name = f"{self._folder.name}-{self._shards:03}.tar"
        self._tar = tarfile.open(self._folder / "audio" / self._shard_name, "w")  # noqa: SIM115  (`close` does)
        self._shards, self._samples = self._shards + 1, 0
