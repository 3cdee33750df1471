from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from threadpoolctl import threadpool_limits

from kws.audio import read_audio
from kws.cli import main
from kws.errors import InputError
from kws.features import FEATURE_NAMES, featurise
from kws.formats.feature_table import FeatureRow, clips_path, read_table, write_table
from kws.manifest import Recording, Segment, Source
from tests.kws.corpora import LONG, SHORT, folder_of, small_corpus
from tests.needs import need_module


def test_the_table_has_252_columns_and_a_second_file_in_the_same_order_with_any_number_of_jobs(tmp_path):
    pandas = need_module("pandas")
    small_corpus(tmp_path / "corpus")
    for jobs in "12":
        out = tmp_path / f"{jobs}.parquet"
        assert main(["features", str(tmp_path / "corpus"), "--word", "АКЫЛАЙ", "--out", str(out), "--jobs", jobs]) == 0
    table, clips = pandas.read_parquet(out), pandas.read_parquet(clips_path(out))
    assert table.equals(pandas.read_parquet(tmp_path / "1.parquet"))
    assert list(table.columns) == [*FEATURE_NAMES, "label", "source"]
    assert set(table.dtypes[:250]) == {np.dtype("float32")}
    assert Counter(zip(table.source, table.label, strict=True)) == {
        ("positive", 1): 6,
        ("confusable", 0): 6,
        ("base_neg", 0): 2,
        ("podcast", 0): 2,
    }
    [row] = clips.index[clips["clip"] == "s5-0"]
    assert (clips.speaker[row], clips.split[row]) == ("s5", "test")
    with threadpool_limits(1):
        expected = featurise(read_audio(tmp_path / "corpus/s5-0.wav"))
    np.testing.assert_allclose(table.iloc[row, :250].astype(float), expected)


def test_several_folders_make_one_table(tmp_path):
    small_corpus(tmp_path / "corpus")
    folder_of(tmp_path, {"radio/a.wav": LONG, "mine/a.wav": SHORT})
    given = [tmp_path / "corpus", tmp_path / "radio", "--takes", tmp_path / "mine"]
    assert main(["features", *map(str, given), "--word", "Акылай", "--out", str(tmp_path / "t.parquet")]) == 0
    assert Counter(read_table(tmp_path / "t.parquet").sources) == {
        "positive": 7,
        "confusable": 6,
        "base_neg": 2,
        "podcast": 10,
    }


@pytest.fixture
def table(tmp_path):
    """Twenty rows, in which the first feature tells the speaker's number."""
    features = np.random.default_rng(0).normal(size=(20, 250)).astype(np.float32)
    features[:, 0] = np.arange(20) // 2
    sources, recording = [Source.POSITIVE, Source.PODCAST], Recording("r", tmp_path)
    rows = [
        FeatureRow(f"c{n}{'@2' * (n % 2)}", Segment("c", recording, f"0{n // 2}", sources[n % 2]), features[n])
        for n in range(20)
    ]
    write_table(rows, tmp_path / "t.parquet")
    return tmp_path / "t.parquet"


def has_right_speakers(table):
    return list(table.speakers) == [f"0{int(number)}" for number in table.features[:, 0]]


@pytest.mark.parametrize("order", [np.random.default_rng(1).permutation(20), [7, 3, 3, 12]])
def test_rows_keep_their_speakers_when_the_table_is_shuffled_or_filtered(table, order):
    pq.write_table(pq.read_table(table).take(order), table)
    read = read_table(table)
    assert list(read.features[:, 0]) == [row // 2 for row in order]
    assert has_right_speakers(read)


def test_a_table_that_cannot_be_matched_with_its_second_file_is_refused(table):
    whole = pq.read_table(table)
    pq.write_table(whole.set_column(0, FEATURE_NAMES[0], pa.array(np.arange(20.0) + 100)), table)
    with pytest.raises(InputError, match="cannot be matched"):
        read_table(table)
    pq.write_table(whole.take(np.arange(20)[::-1]), table)
    pq.write_table(pq.read_table(clips_path(table)).select(range(4)), clips_path(table))
    with pytest.raises(InputError, match="not in the order"):
        read_table(table)


@pytest.mark.parametrize(
    "dialect",
    [{}, {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}, {"sep": "\t", "quoting": 1, "float_format": "%.5f"}],
)
def test_a_csv_table_reads_like_the_parquet_one(table, dialect):
    need_module("pandas").read_parquet(table).to_csv(table.with_suffix(".csv"), **dialect)
    read, expected = read_table(table.with_suffix(".csv")), read_table(table)
    assert (read.names, list(read.labels)) == (list(FEATURE_NAMES), [True, False] * 10)
    np.testing.assert_allclose(read.features, expected.features, atol=1e-5)
    assert has_right_speakers(read)


def test_a_csv_table_may_name_its_speakers_and_a_bad_cell_is_named(tmp_path):
    text = "My table\n\nID,Pitch,Peaks,Duration,Label,Source,Speaker\n"
    text += "1,0.5,3,1.5,TRUE,positive,07\n,,,,,,\n2,1e-1,4,2,FALSE,x,7\n"
    read = read_table(folder_of(tmp_path, {"t.csv": text}) / "t.csv")
    assert (read.names, list(read.labels), list(read.speakers)) == (["pitch", "peaks"], [True, False], ["07", "7"])
    with pytest.raises(InputError, match="row 3: peaks is missing"):
        read_table(folder_of(tmp_path, {"t.csv": f"{text}3,0.1,n/a,1,FALSE,x,8\n"}) / "t.csv")
