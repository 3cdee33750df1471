"""The 250-feature table: a parquet file of features, `label` and `source`, and a second with each row's speaker."""

import re
from collections import defaultdict, deque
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
from kws.formats.shared.columns import numbers_in, read_columns
from kws.formats.shared.cutting import cut_recording
from kws.formats.shared.tables import split_named
from kws.formats.shared.writing import Recordings, Skip
from kws.manifest import Segment, Source

_PODCAST_CUT = 2 * SAMPLE_RATE
_ROW_GROUP = 5000
_TASK = 32  # recordings that a process takes at a time
_FEATURES = pa.schema(
    [*((name, pa.float32()) for name in FEATURE_NAMES), ("label", pa.int64()), ("source", pa.string())]
)
# The second file repeats these features, so that its rows can be matched with the table's in any order.
_CHECKS = {f"check_{name}": name for name in ("mfcc0_mean", "mel20_std", "centroid_mean")}
_CLIPS = pa.schema(
    [
        *(("clip", pa.string()), ("speaker", pa.string()), ("split", pa.string()), ("synthetic", pa.bool_())),
        *((check, pa.float32()) for check in _CHECKS),
    ]
)
_CUT_NAME = re.compile(r"@[\d.]+$")
_NOT_A_FEATURE = re.compile(r"duration|^$|^unnamed|^__index|^(index|id|row)$|_id$", re.IGNORECASE)
_ROUNDING = 1e-3  # what a spreadsheet may do to a feature, relatively or absolutely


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
            columns = np.array([row.features for row in group]).T
            table.write_table(pa.table([*columns, labels, sources], schema=_FEATURES))
            whose = [(s.speaker, s.split and str(s.split), s.recording.synthetic) for s in segments]
            checks = [columns[FEATURE_NAMES.index(name)] for name in _CHECKS.values()]
            names = [row.clip for row in group]
            clips.write_table(pa.table([names, *zip(*whose, strict=True), *checks], schema=_CLIPS))
            count += len(group)
    return count


def read_table(path: Path) -> FeatureTable:
    """Read a Parquet, CSV or TSV table, and whose its rows are: from its own column `speaker`, or the second file."""
    table = read_columns(path, ("label", "source"))
    names = [field.name for field in table.schema if _is_feature(field)]
    labels = numbers_in(table, "label", path)
    if not names or not np.isin(labels, (0, 1)).all():
        raise InputError(f"{path} must have columns of features, and a label that is 0 or 1 in every row.")
    features = np.column_stack([numbers_in(table, name, path) for name in names])
    sources = np.char.lower(_texts(table, "source"))
    if "speaker" in table.column_names:
        whose = table
    elif beside := next(filter(Path.exists, [path.with_suffix(f".clips{path.suffix}"), clips_path(path)]), None):
        whose = _matched(read_columns(beside, ("speaker",)), beside, table, path)
    else:
        return FeatureTable(names, features, labels == 1, sources, None, None, None)
    splits = np.array([str(split_named(name) or "") for name in _texts(whose, "split")])
    synthetic = np.isin(np.char.lower(_texts(whose, "synthetic")), ("true", "1", "1.0"))
    return FeatureTable(names, features, labels == 1, sources, _texts(whose, "speaker"), splits, synthetic)


def _is_feature(field: pa.Field) -> bool:
    """Any column of numbers, but a duration, which gives the label away, and those that only name or count rows."""
    if field.name in FEATURE_NAMES:
        return True
    if field.name in ("label", "source", *_CLIPS.names) or _NOT_A_FEATURE.search(field.name):
        return False
    return bool(pa.types.is_floating(field.type))


def _texts(table: pa.Table, name: str) -> NDArray[np.str_]:
    return table[name].to_numpy().astype(str) if name in table.column_names else np.full(len(table), "")


def _matched(clips: pa.Table, beside: Path, table: pa.Table, path: Path) -> pa.Table:
    """The second file's row for each row of the table, which may have been sorted, shuffled or filtered."""
    checks = {check: name for check, name in _CHECKS.items() if check in clips.column_names}
    if not checks:
        return _in_step(clips, beside, table, path)
    if shared := {check: name for check, name in checks.items() if name in table.column_names}:
        theirs = np.column_stack([numbers_in(clips, check, beside) for check in shared])
        ours = np.column_stack([numbers_in(table, name, path) for name in shared.values()])
        if ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=_ROUNDING, atol=_ROUNDING):
            return clips
        rows: defaultdict[bytes, deque[int]] = defaultdict(deque)
        for index, values in enumerate(theirs):
            rows[values.tobytes()].append(index)
        order = []
        for values in ours:
            if copies := rows.get(values.tobytes()):
                order.append(copies[0])
                copies.rotate(-1)
        if len(order) == len(table):
            return clips.take(pa.array(order, pa.int64()))
    raise InputError(
        f"The rows of {path} cannot be matched with those of {beside.name}, so their speakers are not known: "
        f"{', '.join(checks.values())} were changed or removed. Give the table its own column `speaker`."
    )


def _in_step(clips: pa.Table, beside: Path, table: pa.Table, path: Path) -> pa.Table:
    """A second file without checks is taken row by row. Only a cut of continuous speech shows its kind by its name."""
    if len(clips) != len(table):
        raise InputError(f"{beside} has {len(clips)} rows, and {path.name} has {len(table)}.")
    is_cut = np.array([bool(_CUT_NAME.search(name)) for name in _texts(clips, "clip")], bool)
    if is_cut.any() and not is_cut[_texts(table, "source") == Source.PODCAST].all():
        raise InputError(f"The rows of {path} are not in the order of {beside.name}. Run `kws features` again.")
    return clips
