"""Single clips and false alarms: all of them as a table, and the worst to listen to."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from kws.audio import SAMPLE_RATE, Samples, encode_wav, read_blocks
from kws.evaluation.outcomes import Outcome, Verdict, worst
from kws.formats.shared.tables import as_text
from kws.reports.html import Note, Player, Section

_COLUMNS = ("file", "time_s", "speaker", "score", "outcome", "source", "text", "data_set", "id")
_PLAYED = 8  # of each kind; as WAV, each adds up to 170 kB to the page
_EXCERPT_S, _AFTER_PEAK_S, _MARGIN_S = 4.0, 1.0, 0.25
_PRIVACY = Note("These are people's voices. Share the report only as widely as their consent allows.")
_KINDS = {
    "Takes with the lowest scores": (Verdict.MISS, Verdict.HIT),
    "Other words with the highest scores": (Verdict.FIRED, Verdict.IGNORED),
    "The worst false alarms": (Verdict.FALSE_ALARM,),
}


def write_rows(outcomes: Sequence[Outcome], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        table.writerow(_COLUMNS)
        for each in outcomes:
            segment, recording = each.segment, each.segment.recording
            row = [as_text(str(recording.path)), each.time_s, as_text(segment.speaker), f"{each.score:.7g}"]
            texts = (segment.text, recording.origin, segment.id)
            table.writerow([*row, each.verdict, segment.source, *map(as_text, texts)])


def describe(outcome: Outcome) -> str:
    segment = outcome.segment
    who = "" if segment.source.is_background else f", «{segment.text}» by {segment.speaker}"
    return f"{outcome.score:.3f}  {segment.recording.path} at {outcome.time_s:.2f} s{who}"


def listening_sections(outcomes: Sequence[Outcome]) -> Iterator[Section]:
    chosen = {title: worst(outcomes, *verdicts)[:_PLAYED] for title, verdicts in _KINDS.items()}
    by_path: defaultdict[Path, list[Outcome]] = defaultdict(list)
    for some in chosen.values():
        for each in some:
            by_path[each.segment.recording.path].append(each)
    sounds = {each: samples for path, some in by_path.items() for each, samples in _excerpts(path, some).items()}
    for title, some in chosen.items():
        if some:
            players = [Player(f"{_label(each.verdict)}: {describe(each)}", encode_wav(sounds[each])) for each in some]
            yield Section(title, [*players, _PRIVACY])


def _label(verdict: Verdict) -> str:
    return verdict.replace("_", " ").capitalize()


def _excerpts(path: Path, outcomes: Sequence[Outcome]) -> dict[Outcome, Samples]:
    """In one pass, since a background file may last hours."""
    spans = {each: _span(each) for each in outcomes}
    parts: dict[Outcome, list[Samples]] = {each: [np.empty(0, np.float32)] for each in outcomes}
    position = 0
    for block in read_blocks(path):
        for each, (start, end) in spans.items():
            if position < end and start < position + len(block):
                parts[each].append(block[max(start - position, 0) : end - position])
        position += len(block)
        if all(end <= position for _, end in spans.values()):
            break
    return {each: np.concatenate(own) for each, own in parts.items()}


def _span(outcome: Outcome) -> tuple[int, int]:
    """In samples: the clip or, of a long one, what leads up to its peak."""
    first_s, last_s = max(outcome.segment.start_s - _MARGIN_S, 0), (outcome.segment.end_s or np.inf) + _MARGIN_S
    end_s = min(max(outcome.time_s + _AFTER_PEAK_S, first_s + _EXCERPT_S), last_s)
    return round(max(end_s - _EXCERPT_S, first_s) * SAMPLE_RATE), round(end_s * SAMPLE_RATE)
