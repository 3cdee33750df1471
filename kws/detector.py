"""The streaming detector: one ONNX file, run by onnxruntime."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kws.audio import MAX_OVERSHOOT, SAMPLE_RATE, Samples, to_float
from kws.card import METADATA_KEY, ModelCard
from kws.errors import InputError
from kws.evaluation.metrics import Posteriors, firing_frames, rest_frames
from kws.evaluation.scoring import TAIL
from kws.models import STARTER_INT8
from kws.runtime import open_session

# Frames of all streams in one call. It bounds the memory of a long push, and keeps the work in the CPU's cache.
_FRAMES_PER_CALL = 512
_MIN_FRAMES_PER_STREAM = 8
_OUTPUTS = ["posteriors", "next_state"]


@dataclass(frozen=True, slots=True)
class Detection:
    time_s: float  # since the stream began; a little after the word's end
    score: float  # the posterior that passed the threshold


@dataclass(frozen=True, slots=True)
class Update:
    """What is new since the last push."""

    posteriors: Posteriors
    detections: tuple[Detection, ...]


class Detector:
    """A loaded model. It holds no audio: threads may share it, as long as each stream is pushed by one at a time."""

    def __init__(self, model: bytes) -> None:
        try:
            self._session = open_session(model)
        except Exception as error:  # onnxruntime's errors have no other base class
            raise InputError("This is not an ONNX model, or it is damaged.") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise InputError("This ONNX model is not a kws detector: it has no model card.")
        self.card = ModelCard.from_json(metadata[METADATA_KEY])
        self.word, self.threshold, self.frame_s = self.card.word, self.card.threshold, self.card.frame_s
        self._frame = round(self.frame_s * SAMPLE_RATE)
        try:
            self._state_size: int = self._session.get_inputs()[1].shape[1]
            works = np.isfinite(self.posteriors(np.zeros(2 * self._frame, np.float32))).tolist() == [True, True]
        except Exception as error:
            raise InputError("This model does not have a detector's inputs and outputs.") from error
        if not works:
            raise InputError("This model does not give one posterior a frame.")

    @classmethod
    def load(cls, path: Path | str | None = None) -> "Detector":
        """Read a model file; with no argument, the «Акылай» starter as the site serves it, in INT8."""
        path = STARTER_INT8 if path is None else Path(path)
        try:
            return cls(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def stream(self, *, threshold: float | None = None) -> "Stream":
        """A new stream, which has heard nothing."""
        return Stream(self, self.threshold if threshold is None else threshold)

    def posteriors(self, samples: NDArray[Any]) -> Posteriors:
        """One smoothed posterior for each whole frame of 16 kHz mono audio, float32 or int16."""
        return self.stream().push(samples).posteriors

    def scan(self, blocks: Iterable[Samples]) -> Posteriors:
        """The posteriors of a recording of any length that comes in blocks."""
        stream = self.stream()
        return np.concatenate([np.empty(0, np.float32), *(stream.push(block).posteriors for block in blocks)])

    def detect(self, blocks: Iterable[NDArray[Any]], *, threshold: float | None = None) -> Iterator[Detection]:
        """Each detection in a recording or a live source, as soon as it is heard, also at the very end."""
        stream = self.stream(threshold=threshold)
        for block in blocks:
            yield from stream.push(block).detections
        yield from stream.finish().detections

    def push_many(self, streams: Sequence["Stream"], chunks: Sequence[NDArray[Any]]) -> list[Update]:
        """Push one chunk to each stream, with the same result as pushing each alone.

        Chunks of one length, up to 320 ms, share one call. If any chunk is refused, no stream moves.
        """
        if any(stream.detector is not self for stream in streams) or len(set(streams)) < len(streams):
            raise ValueError("The streams must be different ones, all of this detector.")
        waiting = [stream._after_pending(_checked(chunk)) for stream, chunk in zip(streams, chunks, strict=True)]
        scored: list[list[Posteriors]] = [[] for _ in streams]
        while ready := [index for index, samples in enumerate(waiting) if len(samples) >= self._frame]:
            most = max(_MIN_FRAMES_PER_STREAM, _FRAMES_PER_CALL // len(ready))
            length = min(most, *(len(waiting[index]) // self._frame for index in ready)) * self._frame
            posteriors, states = self._run(
                _stacked([waiting[index][:length] for index in ready]),
                np.concatenate([streams[index]._state for index in ready]),
            )
            for row, index in enumerate(ready):
                streams[index]._state[0] = states[row]  # a copy, or an idle stream would keep the batch's state alive
                waiting[index] = waiting[index][length:]
                scored[index].append(posteriors[row])
        return [stream._advance(parts, rest) for stream, parts, rest in zip(streams, scored, waiting, strict=True)]

    def _run(self, samples: Samples, states: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        """The posteriors and the next states, each with a row for a stream."""
        outputs: list[NDArray[np.float32]] = self._session.run(_OUTPUTS, {"samples": samples, "state": states})
        return outputs


class Stream:
    """One source of audio and all that the detector remembers of it. `threshold` may be changed between pushes."""

    def __init__(self, detector: Detector, threshold: float) -> None:
        self.detector, self.threshold = detector, threshold
        self._state = np.zeros((1, detector._state_size), np.float32)
        self._pending: Samples | None = None  # the start of the next frame
        self._frames = self._resting_until = 0

    def push(self, samples: NDArray[Any]) -> Update:
        """Score the next samples. The result does not depend on how the audio is chunked."""
        # A device has one stream, and the bookkeeping of `push_many` would add a tenth to its cost.
        waiting, frame, scored = self._after_pending(_checked(samples)), self.detector._frame, []
        while length := min(len(waiting) // frame, _FRAMES_PER_CALL) * frame:
            posteriors, self._state = self.detector._run(to_float(waiting[None, :length]), self._state)
            scored.append(posteriors[0])
            waiting = waiting[length:]
        return self._advance(scored, waiting)

    def finish(self) -> Update:
        """Call this when the audio ends. A detection comes a little after its word, so a second of silence is heard."""
        return self.push(TAIL)

    def _after_pending(self, samples: NDArray[Any]) -> NDArray[Any]:
        return samples if self._pending is None else np.concatenate([self._pending, to_float(samples)])

    def _advance(self, scored: list[Posteriors], rest: NDArray[Any]) -> Update:
        posteriors = scored[0] if len(scored) == 1 else np.concatenate([np.empty(0, np.float32), *scored])
        frame_s, start = self.detector.frame_s, self._frames
        fired = firing_frames(posteriors, self.threshold, frame_s, first=self._resting_until - start)
        self._pending, self._frames = to_float(rest).copy() if len(rest) else None, start + len(posteriors)
        if not fired:
            return Update(posteriors, ())
        self._resting_until = start + fired[-1] + rest_frames(frame_s)
        detections = (Detection(round((start + frame + 1) * frame_s, 3), float(posteriors[frame])) for frame in fired)
        return Update(posteriors, tuple(detections))


def _stacked(rows: Sequence[NDArray[Any]]) -> Samples:
    """A server's rows are all int16, and are converted in one step."""
    are_int16 = all(row.dtype == np.int16 for row in rows)
    return to_float(np.array(rows if are_int16 else [to_float(row) for row in rows]))


def _checked(chunk: NDArray[Any]) -> NDArray[Any]:
    """The samples as int16, or as float32 in -1..1."""
    if isinstance(chunk, bytes):
        raise InputError("Samples must be an array. For 16-bit PCM bytes, use numpy.frombuffer(data, 'int16').")
    samples = np.asarray(chunk)
    if samples.shape[1:] == (1,):  # frames x channels, as sound libraries give them
        samples = samples[:, 0]
    if samples.ndim != 1:
        raise InputError(f"Samples must be mono, in one dimension, not of shape {samples.shape}.")
    if samples.dtype == np.int16:
        return samples
    samples = to_float(samples)
    peak = float(np.abs(samples).max(initial=0))
    if not math.isfinite(peak):
        raise InputError("The audio holds samples that are not numbers.")
    if peak > MAX_OVERSHOOT:
        raise InputError(f"Floats must lie in -1..1, and these reach {peak:.0f}. Pass int16, or divide by 32768.")
    return samples.clip(-1, 1) if peak > 1 else samples
