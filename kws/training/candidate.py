"""Makes a candidate for the gate: trains it, quantises it and lets it hear the held-out audio."""

import tempfile
from dataclasses import replace
from pathlib import Path

from kws.evaluation.gate import MIN_FIRST_SPEAKERS, Candidate, Hearing
from kws.manifest import Manifest, Source, Split
from kws.progress import Progress, Report, gettext_noop, portion
from kws.splits import arrival_order
from kws.training.export.quantise import quantise
from kws.training.judging import hear
from kws.training.pipeline import train
from kws.training.readiness import is_usable, missing_for
from kws.training.settings import Settings
from kws.training.supplies import complete

_IN_TURN = gettext_noop("Trying it on speakers that it has not heard")


def train_and_judge(
    *, manifest: Manifest, settings: Settings, rival: bytes | None, in_turn: bool = False, report: Report
) -> Candidate:
    """The INT8 copy is judged, as it will be served. The test split is heard last, once all is fixed.

    With `in_turn`, if validation has too few real speakers, train speakers are held out too, at one more run each.
    """
    groups = speakers_to_hold_out(manifest, settings) if in_turn else []
    share = 1 / (1 + len(groups))
    notes = []

    def note_and_report(progress: Progress) -> None:
        if progress.note:
            notes.append(progress.note)
        report(progress)

    main = portion(note_and_report, 0, share)
    model, int8 = _train(manifest, settings, portion(main, 0, 0.92))
    models = [int8, rival] if rival else [int8]
    ours, *theirs = hear(manifest.select(split=Split.VALIDATION), models, portion(main, 0.93, 0.98))
    turns = tuple(
        _take_turn(manifest, settings, speakers, rival, portion(report, number * share, (number + 1) * share))
        for number, speakers in enumerate(groups, 1)
        if rival
    )
    [test] = hear(manifest.select(split=Split.TEST), [int8], portion(report, 0.99, 1))
    return Candidate(model, int8, ours, theirs[0] if theirs else None, test, turns, tuple(notes))


def speakers_to_hold_out(manifest: Manifest, settings: Settings) -> list[set[str]]:
    """For each turn, a third of the train speakers. None if validation has enough, or if all together are too few."""

    def speakers(split: Split) -> list[str]:
        takes = manifest.select(Source.POSITIVE, split=split)
        real = {each.speaker for each in takes if not each.recording.synthetic and is_usable(each, settings.word)}
        return sorted(real, key=arrival_order)

    trained_on, lacking = speakers(Split.TRAIN), MIN_FIRST_SPEAKERS - len(speakers(Split.VALIDATION))
    if len(trained_on) < lacking:
        return []
    groups = [set(trained_on[turn::MIN_FIRST_SPEAKERS]) for turn in range(lacking)]
    return [] if any(missing_for(_without(manifest, group), settings) for group in groups) else groups


def _take_turn(
    manifest: Manifest, settings: Settings, speakers: set[str], rival: bytes, report: Report
) -> tuple[Hearing, Hearing]:
    def report_turn(progress: Progress) -> None:
        report(replace(progress, stage=_IN_TURN, loss=None, note=""))

    _, int8 = _train(_without(manifest, speakers), settings, portion(report_turn, 0, 0.93))
    held_out = Manifest.of(segment for segment in manifest if segment.speaker in speakers)
    ours, theirs = hear(held_out, [int8, rival], portion(report_turn, 0.93, 0.96))
    return ours, theirs


def _without(manifest: Manifest, speakers: set[str]) -> Manifest:
    return Manifest.of(segment for segment in manifest if segment.speaker not in speakers)


def _train(manifest: Manifest, settings: Settings, report: Report) -> tuple[bytes, bytes]:
    """The float model and its INT8 copy."""
    if (completed := complete(manifest, settings, portion(report, 0, 0.3))) is not manifest:
        manifest, report = completed, portion(report, 0.3, 1)
    with tempfile.TemporaryDirectory() as scratch:
        out, int8 = Path(scratch, "model.onnx"), Path(scratch, "int8.onnx")
        train(manifest, settings, out, report)
        quantise(out, manifest.select(split=Split.TRAIN), int8)
        return out.read_bytes(), int8.read_bytes()
