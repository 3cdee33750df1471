"""The 250-feature table: a parquet file of features, `label` and `source`, and a second that says whose they are."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from kws.audio import SAMPLE_RATE
from kws.errors import InputError
from kws.features import FEATURE_NAMES, featurise
from kws.formats.shared.cutting import cut_recording
from kws.formats.shared.writing import Recordings, Skip
from kws.manifest import Segment, Source

_PODCAST_CUT = 2 * SAMPLE_RATE
_ROW_GROUP = 5000
_TASK = 32  # recordings that a process takes at a time
_FEATURES = pa.schema(
    [*((name, pa.float32()) for name in FEATURE_NAMES), ("label", pa.int64()), ("source", pa.string())]
)
_CLIPS = pa.schema([("clip", pa.string()), ("speaker", pa.string()), ("split", pa.string()), ("synthetic", pa.bool_())])


@dataclass(frozen=True, slots=True)
class FeatureRow:
    clip: str
    segment: Segment
    features: NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class FeatureTable:
    names: list[str]
    features: NDArray[np.float32]
    labels: NDArray[np.bool_]
    sources: NDArray[np.str_]
    speakers: NDArray[np.str_] | None  # these three come from the second file, if there is one
    splits: NDArray[np.str_] | None
    synthetic: NDArray[np.bool_] | None


def clips_path(table: Path) -> Path:
    return table.with_suffix(".clips.parquet")


def rows_of(recordings: Recordings, skip: Skip, *, jobs: int = 1) -> Iterator[FeatureRow]:
    """A row for each utterance, and for each 2 s of continuous speech. The order does not depend on `jobs`."""
    for segments, rows in _featurised(iter(recordings), jobs):
        if isinstance(rows, str):
            skip(segments, rows)
        else:
            covered = {row.segment for row in rows}
            skip(
                [s for s in segments if s not in covered],
                "the table has no place for noise, or for under 2 s of speech",
            )
            yield from rows


def _featurised(
    recordings: Iterator[list[Segment]], jobs: int
) -> Iterator[tuple[list[Segment], list[FeatureRow] | str]]:
    if jobs == 1:
        with threadpool_limits(1):  # as in each of several jobs, or the last bits would differ
            yield from ((segments, _rows_or_reason(segments)) for segments in recordings)
        return
    with ProcessPoolExecutor(jobs, get_context("spawn"), initializer=_use_one_thread) as pool:
        while batch := list(islice(recordings, 16 * _TASK * jobs)):
            long = any(segments[0].source.is_background for segments in batch)
            yield from zip(batch, pool.map(_rows_or_reason, batch, chunksize=1 if long else _TASK), strict=True)


def _use_one_thread() -> None:
    threadpool_limits(1)


def _rows_or_reason(segments: list[Segment]) -> list[FeatureRow] | str:
    rows, speech = [], [segment for segment in segments if segment.source is not Source.NOISE]
    try:
        for cut in cut_recording(speech) if speech else ():
            if cut.segment.source is Source.PODCAST:
                for first in range(0, len(cut.samples) - _PODCAST_CUT + 1, _PODCAST_CUT):
                    name = f"{cut.segment.id}@{cut.offset_s + first / SAMPLE_RATE:g}"
                    rows.append(FeatureRow(name, cut.segment, featurise(cut.samples[first : first + _PODCAST_CUT])))
            elif len(cut.samples):
                rows.append(FeatureRow(cut.segment.id, cut.segment, featurise(cut.samples)))
    except InputError as error:
        return str(error)
    return rows


def write_table(rows: Iterable[FeatureRow], path: Path) -> int:
    rows, count = iter(rows), 0
    with (
        pq.ParquetWriter(path, _FEATURES, use_dictionary=["source"]) as table,
        pq.ParquetWriter(clips_path(path), _CLIPS) as clips,
    ):
        while group := list(islice(rows, _ROW_GROUP)):
            segments = [row.segment for row in group]
            labels, sources = [int(s.source is Source.POSITIVE) for s in segments], [str(s.source) for s in segments]
            table.write_table(
                pa.table([*np.array([row.features for row in group]).T, labels, sources], schema=_FEATURES)
            )
            whose = [(s.speaker, s.split and str(s.split), s.recording.synthetic) for s in segments]
            clips.write_table(pa.table([[row.clip for row in group], *zip(*whose, strict=True)], schema=_CLIPS))
            count += len(group)
    return count


def read_table(path: Path) -> FeatureTable:
    """Every column of floats is a feature, whatever its name, but a duration: that gives the label away."""
    table = _read_parquet(path, ("label", "source"))
    floats = [field.name for field in table.schema if pa.types.is_floating(field.type)]
    names = [name for name in floats if name != "label" and "duration" not in name.lower()]
    labels = table["label"].to_numpy()
    if not names or not np.isin(labels, (0, 1)).all():
        raise InputError(f"{path} must have columns of features, and a label that is 0 or 1 in every row.")
    features = np.column_stack([table[name].to_numpy().astype(np.float32) for name in names])
    if bad := np.argwhere(~np.isfinite(features))[:1].tolist():
        raise InputError(f"{path}, row {bad[0][0] + 1}: {names[bad[0][1]]} is missing or not finite.")
    sources = table["source"].to_numpy().astype(str)
    if not clips_path(path).exists():
        return FeatureTable(names, features, labels == 1, sources, None, None, None)
    clips = _read_parquet(clips_path(path), ("speaker", "split", "synthetic"))
    if len(clips) != len(table):
        raise InputError(f"{clips_path(path)} has {len(clips)} rows, and {path.name} has {len(table)}.")
    speakers, splits, synthetic = (clips[name].to_numpy() for name in ("speaker", "split", "synthetic"))
    return FeatureTable(
        names, features, labels == 1, sources, speakers.astype(str), splits.astype(str), synthetic.astype(bool)
    )


def _read_parquet(path: Path, required: tuple[str, ...]) -> pa.Table:
    try:
        with path.open("rb") as file:
            table = pq.read_table(file)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a parquet file.") from error
    if absent := [name for name in required if name not in table.column_names]:
        raise InputError(f"{path} has no column {' or '.join(absent)}.")
    return table
