"""Which audio a model has learnt from, so that it is not measured on the same voices.

The fingerprint is a file beside the model. It can tell whether a given person took part, so it is never put inside the
model and never served.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.audio import SAMPLE_RATE, open_audio, read_blocks, to_pcm16
from kws.errors import InputError
from kws.manifest import Manifest, Segment, Split

SPLITS = (Split.TRAIN, Split.VALIDATION)  # validation chooses the checkpoint and the threshold
_SEARCHED = 5 * SAMPLE_RATE  # of a recording, for its loudest moment
_MOMENT = SAMPLE_RATE // 20  # on either side of the loudest sample


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """For each of `SPLITS`, hashes of its speaker ids and of its recordings."""

    hashes: Mapping[Split, frozenset[str]]

    def voices_in(self, manifest: Manifest) -> dict[str, Split]:
        """The manifest's speakers that the model has heard, and in which split. One known recording is enough."""
        found = {}
        for speaker, segments in _by_speaker(manifest).items():
            own = set(_hashes(segments))
            if heard := [split for split in SPLITS if not own.isdisjoint(self.hashes[split])]:
                found[speaker] = heard[0]
        return found

    def write(self, model: Path) -> None:
        content = {"model": _hash(model.read_bytes())} | {split: sorted(self.hashes[split]) for split in SPLITS}
        fingerprint_path(model).write_text(json.dumps(content), encoding="utf-8")

    @classmethod
    def read(cls, model: Path) -> "Fingerprint | None":
        """None if there is no fingerprint, or if it belongs to an earlier model of that name."""
        path = fingerprint_path(model)
        if not path.exists():
            return None
        try:
            content = json.loads(path.read_bytes())
            if content["model"] != _hash(model.read_bytes()):
                return None
            return cls({split: frozenset(content[split]) for split in SPLITS})
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged. Restore it, or delete it to go on without it.") from error


def fingerprint_path(model: Path) -> Path:
    return model.with_name(model.name.removesuffix(".onnx") + ".trained-on.json")


def fingerprint_of(manifest: Manifest, *, starter: Path | None = None) -> Fingerprint:
    """Of a model trained on this split manifest. It has also heard what its starter has."""
    inherited = Fingerprint.read(starter) if starter else None
    hashes = {split: frozenset(_hashes(manifest.select(split=split))) for split in SPLITS}
    if inherited:
        hashes = {split: hashes[split] | inherited.hashes[split] for split in SPLITS}
    return Fingerprint(hashes)


def _by_speaker(manifest: Manifest) -> dict[str, list[Segment]]:
    found = defaultdict(list)
    for segment in manifest:
        found[segment.speaker].append(segment)
    return found


def _hashes(segments: Iterable[Segment]) -> Iterator[str]:
    paths = set()
    for segment in segments:
        paths.add(segment.recording.path)
        if not segment.source.is_background:  # whose speaker id is only a file's name
            yield _hash(segment.speaker.encode(errors="surrogateescape"))
    for path in paths:
        yield from _recording_hashes(path)


def _recording_hashes(path: Path) -> Iterator[str]:
    """One of the file, and one of its loudest moment, which `kws convert` keeps when it cuts, pads or rewrites it."""
    try:
        with open_audio(path) as file:
            yield _hash(hashlib.file_digest(file, "sha256").digest())  # type: ignore[arg-type]
        samples = np.empty(0, np.int16)
        for block in read_blocks(path):
            samples = np.concatenate([samples, to_pcm16(block)])[:_SEARCHED]
            if len(samples) == _SEARCHED:
                break
    except InputError:
        return  # whoever needs its audio says what is wrong with it
    if samples.any():
        peak = int(np.abs(samples.astype(np.int32)).argmax())
        yield _hash(np.trim_zeros(samples[max(peak - _MOMENT, 0) : peak + _MOMENT]).astype("<i2").tobytes())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
