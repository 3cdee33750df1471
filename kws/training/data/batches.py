"""Draws training batches: short scenes with the word, or with something that must not be taken for it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from kws.audio import SAMPLE_RATE, Samples
from kws.manifest import Source
from kws.training.data.audio_cache import Span
from kws.training.data.augment import MAX_TEMPO, Augmenter, Haste
from kws.training.data.corpus import CachedWord, Corpus
from kws.training.data.snippets import cut_snippets, faded
from kws.training.networks.frontend import FRAME, HOP, MELS, STRIDE

# Scenes are joined into rows, so that most begin with other sound still in the network's memory, as in a stream.
_ROWS, _POSITIVES = 8, 12
_EARLY_FRAMES, _LATE_FRAMES = 2, 7  # the word must be found from 80 ms before its end to 280 ms after
_SLOWEST = 0.78  # a scene's mean tempo is hardly ever lower
_NEIGHBOUR_SHARE = 0.25  # of words with speech just before them, and again just after
# Synthetic voices drawl a lone word, and its end most of all: foreign ones take 0.7 s over a word that a native Kyrgyz
# voice says in 0.45 s, and the whole difference lies after the first syllable.
_HASTE_SHARE, _SHORTEST = 0.7, 0.52  # of synthetic clips; and of the word's median length
_MAX_HASTE, _MAX_FINAL_HASTE = 1.55, 3.0


class _Counts(NamedTuple):
    confusables: int
    other_words: int
    hard: int  # stretches of background that tempted the network


# Many synthetic words beside the wake word teach a network the voices' exact way of saying it, and it misses people.
_REAL_COUNTS, _SYNTHETIC_COUNTS = _Counts(7, 5, 10), _Counts(3, 1, 18)


@dataclass(frozen=True, slots=True)
class Batch:
    features: Tensor  # rows x hops x MELS
    is_positive: Tensor  # scenes
    judged: Tensor  # scenes x frames: those whose highest logit is the scene's score


@dataclass(frozen=True, slots=True)
class _Scene:
    samples: Samples
    haste: tuple[float, int, int, float] = (1.0, 0, 0, 1.0)  # the fields of `Haste`
    word_end: int = -1  # in samples; -1 unless it holds the wake word


class _Pool:
    """Clips to draw from. Real voices get half the draws, and a speaker with many clips gets fewer for each."""

    def __init__(self, clips: Sequence[CachedWord], rng: Generator) -> None:
        self._clips, self._rng = clips, rng
        counts = Counter(clip.segment.speaker for clip in clips)
        weights = np.array([counts[clip.segment.speaker] ** -0.25 for clip in clips])
        synthetic = np.array([clip.segment.recording.synthetic for clip in clips], bool)
        for kind in (synthetic, ~synthetic):
            weights[kind] /= weights[kind].sum()
        self._cumulative = np.cumsum(weights)

    def draw(self) -> CachedWord:
        return self._clips[int(np.searchsorted(self._cumulative, self._rng.random() * self._cumulative[-1]))]


class BatchSampler:
    def __init__(self, corpus: Corpus, batches: int, rng: Generator) -> None:
        self.corpus, self.rng = corpus, rng
        self._augment = Augmenter(corpus.cache, noise=corpus.noise, speech=corpus.speech, batches=batches, rng=rng)
        self._positives = _Pool(corpus.positives, rng)
        self._others = _Pool(corpus.other_words + corpus.confusables or corpus.positives, rng)
        self._confusables = _Pool(corpus.confusables, rng) if corpus.confusables else self._others
        has_real_words = not all(clip.segment.recording.synthetic for clip in corpus.confusables + corpus.other_words)
        self._counts = _REAL_COUNTS if has_real_words else _SYNTHETIC_COUNTS
        self._speech_ends = np.cumsum([span.length for span in corpus.speech])
        median, usual = np.quantile([clip.end - clip.start for clip in corpus.positives], [0.5, 0.97])
        self._shortest = _SHORTEST * float(median)
        self._frames = max(40, int(usual / _SLOWEST / FRAME) + _LATE_FRAMES + 3)
        clips = corpus.positives + corpus.confusables + corpus.other_words
        haste = _MAX_HASTE if any(clip.segment.recording.synthetic for clip in clips) else 1.0
        self._length = int(self._frames * FRAME * MAX_TEMPO * haste)
        self._latest_end = int((self._frames - _LATE_FRAMES) * FRAME * _SLOWEST)
        self.hard: list[Span] = []  # background that ends where the network scored highest

    def batch(self) -> Batch:
        makers: list[tuple[Callable[[], _Scene], int]] = [
            (lambda: self._word(self._positives.draw()), _POSITIVES),
            (lambda: self._other_word(self._confusables), self._counts.confusables),
            (lambda: self._other_word(self._others), self._counts.other_words),
            (self._part_of_the_word, 5),
            (self._running_speech, 3),
            (self._snippets, 4),
            (self._hard_speech, self._counts.hard),
            (self._no_speech, 2),
        ]
        drawn = [make() for make, count in makers for _ in range(count)]
        scenes = [drawn[index] for index in self.rng.permutation(len(drawn))]
        ends = torch.tensor([scene.word_end for scene in scenes])
        clean = torch.from_numpy(np.stack([scene.samples for scene in scenes]))
        haste = Haste(*torch.tensor([scene.haste for scene in scenes]).T[..., None])
        heard = self._augment(clean, self._frames * STRIDE, haste)
        is_positive, frames = ends >= 0, torch.arange(self._frames)
        end_frames = (torch.searchsorted(heard.positions, ends[:, None]) // STRIDE).clamp(max=self._frames - 1)
        around_end = (frames >= end_frames - _EARLY_FRAMES) & (frames < end_frames + _LATE_FRAMES)
        # The answer to a word may run on into the next scene.
        unbiased = frames >= _LATE_FRAMES * is_positive.roll(1)[:, None]
        judged = torch.where(is_positive[:, None], around_end, unbiased)
        return Batch(heard.features.view(_ROWS, -1, MELS), is_positive, judged)

    def _word(self, clip: CachedWord) -> _Scene:
        return self._place(clip, self.corpus.cache.read(clip.span), clip.start, clip.end, _NEIGHBOUR_SHARE, gap_s=0.3)

    def _other_word(self, pool: _Pool) -> _Scene:
        clip = pool.draw()
        if clip.segment.source is Source.POSITIVE:  # there are no other words
            return self._part_of_the_word()
        return replace(self._word(clip), word_end=-1)

    def _part_of_the_word(self) -> _Scene:
        """Its beginning, its end, both without the middle, or all of it backwards: the same voices, not the word."""
        clip, rng = self._positives.draw(), self.rng
        samples = self.corpus.cache.read(clip.span)

        def at(low: float, high: float) -> int:
            return clip.start + int((clip.end - clip.start) * rng.uniform(low, high))

        match rng.choice(4, p=[0.4, 0.35, 0.15, 0.1]):
            case 0:
                part = samples[clip.start : at(0.3, 0.58)]
            case 1:
                part = samples[at(0.33, 0.6) : clip.end]
            case 2:
                part = np.r_[faded(samples[clip.start : at(0.1, 0.25)]), faded(samples[at(0.6, 0.7) : clip.end])]
            case _:
                part = samples[clip.start : clip.end][::-1]
        return replace(self._place(clip, part, 0, len(part), 0.5, gap_s=0.0), word_end=-1)

    def _running_speech(self) -> _Scene:
        return _Scene(self._speech(self._length))

    def _snippets(self) -> _Scene:
        scene = np.zeros(self._length, np.float32)
        _mix(scene, cut_snippets(self._speech(self._length), self.rng), int(self.rng.integers(self._latest_end // 2)))
        return _Scene(scene)

    def _hard_speech(self) -> _Scene:
        if not self.hard:
            return self._running_speech()
        samples = self.corpus.cache.read(self.hard[self.rng.integers(len(self.hard))])
        scene = np.zeros(self._length, np.float32)
        _mix(scene, samples, self._latest_end + int(self.rng.integers(0, 2 * _LATE_FRAMES * FRAME)) - len(samples))
        return _Scene(scene)

    def _no_speech(self) -> _Scene:
        scene, noise = np.zeros(self._length, np.float32), self.corpus.noise
        if noise and self.rng.random() < 0.7:
            _mix(scene, self._stretch_of(noise[self.rng.integers(len(noise))], self._length), 0)
        return _Scene(scene)

    def _speech(self, length: int) -> Samples:
        """Background speech. Where there is little, gibberish cut from the clips stands in for it."""
        rng, samples = self.rng, np.zeros(length, np.float32)
        total = self._speech_ends[-1] if len(self._speech_ends) else 0
        if rng.random() * 600 * SAMPLE_RATE < total:
            span = self.corpus.speech[int(np.searchsorted(self._speech_ends, rng.integers(total), side="right"))]
            _mix(samples, self._stretch_of(span, length), 0)
            return samples
        position = 0
        while position < length:
            clip = (self._positives if rng.random() < 0.3 else self._others).draw()
            word = clip.span.part(clip.start, clip.end - clip.start)
            piece = self._stretch_of(word, int(word.length * rng.uniform(0.15, 0.35)))
            _mix(samples, _at_level(piece[:: rng.choice([1, 1, -1])], 0.05), position)
            position += max(len(piece) - HOP, HOP)
        return samples

    def _stretch_of(self, span: Span, length: int) -> Samples:
        return self.corpus.cache.read(span.part(int(self.rng.integers(max(1, span.length - length))), length))

    def _place(
        self, clip: CachedWord, samples: Samples, start: int, end: int, neighbours: float, *, gap_s: float
    ) -> _Scene:
        """A scene with these samples of the clip anywhere in it."""
        rng, scene = self.rng, np.zeros(self._length, np.float32)
        haste, final_length, final_haste = self._hurry(clip, end - start)
        latest = int(self._latest_end * haste + final_length * (1 - 1 / final_haste))
        ends_at = int(rng.integers(end - start, max(end - start, latest) + 1))
        _mix(scene, _at_level(samples, 0.05), ends_at - end)
        for is_before in (True, False):
            if rng.random() < neighbours:
                speech = _at_level(self._speech(SAMPLE_RATE), 0.05 * 10 ** rng.uniform(-0.5, 0.1))
                gap = int(rng.uniform(0, gap_s) * SAMPLE_RATE)
                _mix(scene, speech, ends_at - (end - start) - gap - len(speech) if is_before else ends_at + gap)
        return _Scene(scene, (haste, ends_at - final_length, ends_at, final_haste), ends_at)

    def _hurry(self, clip: CachedWord, length: int) -> tuple[float, int, float]:
        """For so many samples of a clip: the haste of the scene, the length of their last part, and its own haste."""
        rng = self.rng
        if not clip.segment.recording.synthetic or rng.random() > _HASTE_SHARE:
            return 1.0, 0, 1.0
        total = max(1.0, (clip.end - clip.start) / self._shortest) ** rng.uniform(0.1, 1)
        haste, final_share = min(total ** rng.uniform(-0.2, 0.6), _MAX_HASTE), rng.uniform(0.55, 0.78)
        left = 1 - (1 - haste / total) / final_share  # of the last part, for the whole to shorten by `total`
        return haste, int(length * final_share), 1 / max(left, 1 / _MAX_FINAL_HASTE)


def _at_level(samples: Samples, rms: float) -> Samples:
    return samples * np.float32(rms / max(float(np.sqrt(np.mean(samples**2))), 1e-4))


def _mix(scene: Samples, samples: Samples, position: int) -> None:
    """Add whatever part of the samples falls inside the scene."""
    inside = samples[max(0, -position) : max(0, len(scene) - position)]
    scene[max(0, position) : max(0, position) + len(inside)] += faded(inside)
