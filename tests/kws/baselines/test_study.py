import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kws.cli import main
from kws.features import FEATURE_NAMES
from kws.formats.feature_table import clips_path, read_table
from tests.needs import need_module


def write_table(path, *, word_signal=0.0, speaker_signal=0.0, timbre=0.0, speakers=True):
    """40 speakers, a quarter of whom say the word. Each argument lets something else tell the label."""
    rng = np.random.default_rng(0)
    speaker = np.repeat(np.arange(40), 12)
    source = np.array(["positive", "confusable", "podcast", "podcast"])[speaker % 4]
    label, synthetic = source == "positive", (source != "podcast") & bool(timbre)
    features = rng.normal(size=(len(label), 8)) + speaker_signal * rng.normal(size=(40, 8))[speaker]
    features[:, 0] += word_signal * label
    features[:, 1] += timbre * synthetic
    columns = dict(zip(["mfcc0_mean", *FEATURE_NAMES[-7:]], features.T.astype(np.float32), strict=True))
    pq.write_table(pa.table(columns | {"duration": label * 1.0, "label": label * 1, "source": source}), path)
    split = np.where((speaker >= 32) & (source != "podcast"), "test", "train")  # which would leave podcasts untested
    if speakers:
        pq.write_table(pa.table({"speaker": speaker, "split": split, "synthetic": synthetic}), clips_path(path))
    return path


def run_study(path):
    need_module("sklearn")
    from kws.baselines import study
    from kws.reports import baselines

    done = study.run_study(read_table(path), lambda progress: None)
    notes, sections = baselines.notes(done), baselines.sections(done)
    tables = {s.title: {row[0]: row[1:] for row in getattr(s.blocks[0], "rows", [])} for s in sections}
    return " ".join(note.text for note in notes), tables


def test_every_classifier_finds_a_real_signal_and_its_feature(tmp_path):
    notes, tables = run_study(write_table(tmp_path / "t.parquet", word_signal=6))
    assert notes.startswith("Split by speaker")
    assert "synthetic" not in notes
    assert "–" not in tables["False positives by source"]["SVM"]
    assert tables["Detection"].pop("Always negative")[:4] == ["0.000", "0.000", "0.000", "0.500"]
    assert [float(row[2]) > 0.9 for row in tables["Detection"].values()] == [True] * 5
    assert next(iter(tables["Importance by feature"])) == "mfcc0_mean"
    assert next(iter(tables["Importance by group"])) == "mfcc"


def test_a_random_split_is_shown_to_flatter_a_model_that_only_knows_the_speakers(tmp_path):
    _, tables = run_study(write_table(tmp_path / "t.parquet", speaker_signal=4))
    by_speaker, at_random, *_ = map(float, tables["What a random split would have claimed"]["Random forest"])
    assert at_random > 0.8 > 0.6 > by_speaker


def test_a_score_that_synthetic_against_real_explains_is_warned_of_also_without_the_second_file(tmp_path):
    notes, tables = run_study(write_table(tmp_path / "t.parquet", timbre=8, speakers=False))
    assert "speakers are not known" in notes
    assert "alone gives a ROC-AUC of 0.8" in notes
    confusable, podcast, _ = tables["With a source left out of training"]["confusable"]
    assert (confusable[:6], podcast[:4]) == ("100.0%", "0.0%")


def test_the_report_is_one_file_and_a_wrong_table_is_named(tmp_path, capsys):
    need_module("sklearn")
    assert main(["baselines", str(write_table(tmp_path / "<b>.parquet", word_signal=2))]) == 0
    page = (tmp_path / "<b>.html").read_text()
    assert page.count("<svg") == 3
    assert not any(mark in page for mark in ("src=", "href=", "<script", "<b>"))
    (tmp_path / "text.parquet").write_text("a,b")
    pq.write_table(pa.table({"x": [np.nan], "label": [1], "source": ["positive"]}), tmp_path / "nan.parquet")
    pq.write_table(pa.table({"x": [1.0], "label": [1], "source": ["positive"]}), tmp_path / "few.parquet")
    for name, cause in {"text": "text.parquet", "nan": "row 1: x is missing", "few": "at least 10 rows"}.items():
        assert main(["baselines", str(tmp_path / f"{name}.parquet")]) == 1
        assert cause in capsys.readouterr().err


def test_the_json_repeats_with_its_seed_and_changes_with_another(tmp_path, capsys):
    need_module("sklearn")
    table, runs = write_table(tmp_path / "t.parquet", word_signal=2, speakers=False), []
    for seed in ("1", "1", "2"):
        assert main(["baselines", str(table), "--json", "--seed", seed]) == 0
        runs.append(json.loads(capsys.readouterr().out))
    assert runs[0]["classifiers"] == runs[1]["classifiers"] != runs[2]["classifiers"]
    assert (runs[2]["seed"], runs[2]["split"], runs[2]["train_rows"], runs[2]["test_rows"]) == (2, "random", 384, 96)
    # Two unit normals 2 apart have a ROC-AUC of 0.92.
    assert runs[0]["classifiers"]["Logistic regression"]["roc_auc"] == pytest.approx(0.92, abs=0.07)
    assert runs[0]["classifiers"]["Always negative"]["false_negatives"] == 24
