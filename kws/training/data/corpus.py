"""One split of a manifest, decoded into a cache and sorted by what training does with it."""

from dataclasses import dataclass, field
from pathlib import Path

from kws.audio import SAMPLE_RATE, read_blocks
from kws.manifest import Manifest, Segment, Source
from kws.progress import Progress, Report, gettext_noop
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
    synthetic_speech: set[Span] = field(default_factory=set)  # among `speech`

    @property
    def real_speech(self) -> list[Span]:
        return [span for span in self.speech if span not in self.synthetic_speech]


def hours_of(spans: list[Span]) -> float:
    return sum(span.length for span in spans) / SAMPLE_RATE / 3600


def load_corpus(manifest: Manifest, cache: AudioCache, report: Report, *, word: str = "") -> Corpus:
    """Each clip that is left out is named in a note. Sentences give the places where their word times have `word`."""
    corpus = Corpus(cache)
    recordings: dict[Path, Span] = {}
    # A background file takes about as long to decode as a hundred clips.
    costs = [100 if segment.source.is_background else 1 for segment in manifest]
    done, total = 0, sum(costs)
    for segment, cost in zip(manifest, costs, strict=True):
        if (path := segment.recording.path) not in recordings:
            recordings[path] = cache.append(read_blocks(path))
        timed = segment.timed_spans_s(word) if word and segment.source is Source.POSITIVE else []
        note = ""
        for start_s, end_s in timed or [_place_of(segment, recordings[path], cache)]:
            if reason := _add(corpus, segment, recordings[path], start_s, end_s):
                note = f"Left out {segment.id}: {reason}."
        report(Progress(gettext_noop("Reading audio"), done / total, note=note))
        done += cost
    return corpus


def _place_of(segment: Segment, recording: Span, cache: AudioCache) -> tuple[float, float]:
    start_s, end_s = segment.start_s, segment.end_s or recording.length / SAMPLE_RATE
    is_whole_file = start_s == 0 and end_s * SAMPLE_RATE > recording.length - _MARGIN
    if segment.source is Source.POSITIVE and is_whole_file and end_s < 10 * MAX_WORD_S:
        return locate_word(cache.read(recording), segment.text) or (0.0, segment.end_s or 0.0)
    return start_s, end_s


def _add(corpus: Corpus, segment: Segment, recording: Span, start_s: float, end_s: float) -> str | None:
    """Why it was left out, if it was."""
    start = round(start_s * SAMPLE_RATE)
    stretch = recording.part(start, round(end_s * SAMPLE_RATE) - start)
    if stretch.length < _MIN_WORD_S * SAMPLE_RATE:
        return "no word can be heard in it"
    span = recording.part(start - _MARGIN, stretch.length + 2 * _MARGIN)
    clip = CachedWord(segment, span, stretch.start - span.start, stretch.start - span.start + stretch.length)
    is_word = stretch.length <= MAX_WORD_S * SAMPLE_RATE
    match segment.source:
        case Source.POSITIVE if is_word:
            corpus.positives.append(clip)
        case Source.POSITIVE:
            return f"the word lasts over {MAX_WORD_S} s"
        case Source.NOISE:
            corpus.noise.append(stretch)
        case Source.CONFUSABLE if is_word:
            corpus.confusables.append(clip)
        case Source.BASE_NEG if is_word:
            corpus.other_words.append(clip)
        case _:
            corpus.speech.append(stretch)
            if segment.recording.synthetic:
                corpus.synthetic_speech.add(stretch)
    return None
