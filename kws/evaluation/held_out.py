"""Choosing the audio on which a model may be measured."""

from dataclasses import dataclass
from pathlib import Path

from kws.evaluation.fingerprint import Fingerprint, fingerprint_path
from kws.manifest import Manifest, Source, Split
from kws.splits import assign_splits


@dataclass(frozen=True, slots=True)
class HeldOut:
    manifest: Manifest
    left_out: tuple[str, ...] = ()  # speakers, and files of background
    notes: tuple[str, ...] = ()  # for whoever reads the figures


def in_split(manifest: Manifest, split: Split) -> Manifest:
    """Background that has no split is kept."""
    clips = assign_splits(manifest.select(Source.POSITIVE, Source.CONFUSABLE, Source.BASE_NEG))
    background = (s for s in manifest.select(Source.PODCAST, Source.NOISE) if s.split in (None, split))
    return clips.select(split=split) + Manifest.of(background)


def held_out(manifest: Manifest, model: Path, *, keep: tuple[Split | None, ...]) -> HeldOut:
    """Without the voices that the model heard in training, but for those that it heard in a split to `keep`."""
    if (fingerprint := Fingerprint.read(model)) is None:
        unknown = f"No {fingerprint_path(model).name} says what this model was trained on, so no voice is left out."
        return HeldOut(manifest, notes=(unknown,))
    heard = fingerprint.voices_in(manifest)
    left_out = {speaker for speaker, split in heard.items() if split not in keep}
    notes = []
    if left_out:
        notes.append(f"Left out {_count(manifest, left_out)} that this model was trained or validated on.")
    if kept := set(heard) - left_out:
        notes.append(f"The figures are optimistic: they include {_count(manifest, kept)} that it heard in training.")
    rest = Manifest.of(segment for segment in manifest if segment.speaker not in left_out)
    return HeldOut(rest, tuple(sorted(left_out)), tuple(notes))


def _count(manifest: Manifest, speakers: set[str]) -> str:
    own = [segment for segment in manifest if segment.speaker in speakers]
    clips = [segment for segment in own if not segment.source.is_background]
    parts = []
    if clips:
        parts.append(f"{_so_many(len({s.speaker for s in clips}), 'voice')} ({_so_many(len(clips), 'clip')})")
    if files := {segment.recording.path for segment in own if segment.source.is_background}:
        parts.append(_so_many(len(files), "background file"))
    return " and ".join(parts)


def _so_many(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
