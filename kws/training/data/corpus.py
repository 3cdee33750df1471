"""One split of a manifest, decoded onto a cache and sorted by what training does with it."""

from dataclasses import dataclass, field
from pathlib import Path

from kws.audio import SAMPLE_RATE, read_blocks
from kws.manifest import Manifest, Segment, Source
from kws.progress import Progress, Report
from kws.quality import locate_word
from kws.training.data.audio_cache import AudioCache, Span

MAX_WORD_S = 2.5  # the network hears little more than this at once
_MIN_WORD_S = 0.1
# A word's ends are found by energy, and its weakest sounds lie beyond them.
_MARGIN = SAMPLE_RATE // 8


@dataclass(frozen=True, slots=True)
class CachedWord:
    segment: Segment
    span: Span  # the word and its margins
    start: int  # of the word, in samples into the span
    end: int


@dataclass(frozen=True, slots=True)
class Corpus:
    cache: AudioCache
    positives: list[CachedWord] = field(default_factory=list)
    confusables: list[CachedWord] = field(default_factory=list)
    other_words: list[CachedWord] = field(default_factory=list)
    speech: list[Span] = field(default_factory=list)
    noise: list[Span] = field(default_factory=list)


def hours_of(spans: list[Span]) -> float:
    return sum(span.length for span in spans) / SAMPLE_RATE / 3600


def load_corpus(manifest: Manifest, cache: AudioCache, report: Report) -> Corpus:
    """Positives in which no word of a plausible length can be found are left out."""
    corpus = Corpus(cache)
    recordings: dict[Path, Span] = {}
    # A background file takes about as long to decode as a hundred clips.
    costs = [100 if segment.source.is_background else 1 for segment in manifest]
    done, total = 0, sum(costs)
    for segment, cost in zip(manifest, costs, strict=True):
        report(Progress("Reading audio", done / total))
        done += cost
        if (path := segment.recording.path) not in recordings:
            recordings[path] = cache.append(read_blocks(path))
        _add(corpus, segment, recordings[path])
    return corpus


def _add(corpus: Corpus, segment: Segment, recording: Span) -> None:
    start_s, end_s = segment.start_s, segment.end_s or recording.length / SAMPLE_RATE
    is_whole_file = start_s == 0 and end_s * SAMPLE_RATE > recording.length - _MARGIN
    if segment.source is Source.POSITIVE and is_whole_file and end_s < 10 * MAX_WORD_S:
        start_s, end_s = locate_word(corpus.cache.read(recording)) or (0.0, segment.end_s or 0.0)
    start = round(start_s * SAMPLE_RATE)
    stretch = recording.part(start, round(end_s * SAMPLE_RATE) - start)
    if stretch.length < _MIN_WORD_S * SAMPLE_RATE:
        return
    span = recording.part(start - _MARGIN, stretch.length + 2 * _MARGIN)
    clip = CachedWord(segment, span, stretch.start - span.start, stretch.start - span.start + stretch.length)
    is_word = stretch.length <= MAX_WORD_S * SAMPLE_RATE
    match segment.source:
        case Source.POSITIVE:
            corpus.positives.extend([clip] * is_word)
        case Source.NOISE:
            corpus.noise.append(stretch)
        case Source.CONFUSABLE if is_word:
            corpus.confusables.append(clip)
        case Source.BASE_NEG if is_word:
            corpus.other_words.append(clip)
        case _:
            corpus.speech.append(stretch)
