import base64
import csv
import io
import json
import re
import shutil

import numpy as np
import pytest

from kws import Detector
from kws.audio import decode, encode_wav, read_audio
from kws.cli import main
from kws.evaluation.fingerprint import fingerprint_of
from kws.formats import read_dataset, stream_takes
from kws.manifest import Manifest, Source
from kws.models import STARTER
from kws.splits import assign_splits
from kws.training.export.side_files import write_side_files
from tests.needs import need_module
from tests.speech import spoken


def write(path, wav):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav)
    return path


def evaluate(capsys, *arguments):
    capsys.readouterr()
    assert main(["evaluate", "--json", *map(str, arguments)]) == 0
    result = json.loads(capsys.readouterr().out)
    return result, sum(count["total"] for count in result["operating_points"][-1]["missed"].values())


@pytest.fixture
def model(tmp_path):
    """It was trained on `old/ann` and `radio.wav`."""
    write(tmp_path / "old/ann/1.wav", spoken("Акылай", seed=1))
    radio = read_dataset(write(tmp_path / "radio.wav", spoken("Саат канча")), background=Source.PODCAST)
    manifest = assign_splits(Manifest.of(stream_takes(tmp_path / "old", word="Акылай")) + radio)
    path = shutil.copyfile(STARTER, tmp_path / "model.onnx")
    write_side_files(path, fingerprint_of(manifest))
    return path


def test_training_voices_are_left_out_by_their_id_or_their_audio(model, tmp_path, capsys):
    write(tmp_path / "new/ann/2.wav", spoken("Акылай", seed=2))
    write(tmp_path / "new/alias/1.wav", encode_wav(np.pad(read_audio(tmp_path / "old/ann/1.wav")[3000:], 500)))
    write(tmp_path / "new/alias/2.wav", spoken("Акылай", seed=3))
    write(tmp_path / "new/bob/1.wav", spoken("Акылай", seed=4))
    renamed = shutil.copyfile(tmp_path / "radio.wav", tmp_path / "renamed.wav")
    audio = ["--model", model, "--takes", tmp_path / "new", "--speech", renamed]
    result, trials = evaluate(capsys, *audio)
    assert (trials, result["background_hours"], len(result["left_out"])) == (1, 0, 3)
    assert result["notes"][0].startswith("Left out 2 voices (3 clips) and 1 background file")
    result, trials = evaluate(capsys, *audio, "--all-voices")
    assert (trials, result["notes"][0].startswith("The figures are optimistic")) == (4, True)


def test_a_model_is_not_measured_on_its_training_voices_alone(model, tmp_path, capsys):
    assert main(["evaluate", "--model", str(model), "--takes", str(tmp_path / "old")]) == 1
    assert "leaves nothing to measure" in capsys.readouterr().err
    assert evaluate(capsys, "--model", model, "--takes", tmp_path / "old", "--split", "train")[1] == 1


def test_the_fingerprint_of_an_earlier_model_is_not_used(model, tmp_path, capsys):
    shutil.copyfile(STARTER.with_name("akylai-int8.onnx"), model)
    result, trials = evaluate(capsys, "--model", model, "--takes", tmp_path / "old")
    assert (trials, result["notes"][0].startswith("No model.trained-on.json")) == (1, True)


def test_the_int8_copy_gets_its_card_and_the_fingerprint(model, tmp_path, capsys):
    need_module("torch")
    int8 = tmp_path / "small.onnx"
    assert main(["quantise", str(model), "--takes", str(tmp_path / "old"), "--out", str(int8)]) == 0
    card = json.loads((tmp_path / "small.json").read_text())
    assert (card["precision"], card["threshold"]) == ("int8", Detector.load(model).threshold)
    assert main(["evaluate", "--model", str(int8), "--takes", str(tmp_path / "old")]) == 1
    assert "Left out 1 voice (1 clip)" in capsys.readouterr().err


def test_each_clip_and_false_alarm_has_a_row_and_the_report_plays_them(tmp_path, capsys):
    said = write(tmp_path / "takes/ann/said.wav", spoken("Акылай"))
    wrong = write(tmp_path / "takes/=<b>/wrong.wav", spoken("салам"))
    radio = write(tmp_path / "radio.wav", spoken("Бүгүн күн жылуу", "Саат канча", "Акылай", "жок", pause_s=4))
    outputs = ["--rows", tmp_path / "rows.csv", "--report", tmp_path / "report.html"]
    assert main(["evaluate", *map(str, ["--takes", tmp_path / "takes", "--speech", radio, *outputs])]) == 0
    assert re.search(r"Misses at its own threshold\n.*wrong\.wav", capsys.readouterr().out)
    rows = {row["outcome"]: row for row in csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text()))}
    assert {outcome: row["file"] for outcome, row in rows.items()} == {
        "hit": str(said),
        "miss": str(wrong),
        "false_alarm": str(radio),
    }
    [alarm] = Detector.load().detect([read_audio(radio)])
    assert float(rows["false_alarm"]["time_s"]) == pytest.approx(alarm.time_s, abs=0.4)
    assert float(rows["miss"]["score"]) < 0.1 < 0.9 < float(rows["hit"]["score"])
    assert not rows["miss"]["speaker"].startswith("=")
    page = (tmp_path / "report.html").read_text()
    played = [decode(io.BytesIO(base64.b64decode(each))) for each in re.findall(r'base64,([^"]+)', page)]
    assert [len(list(Detector.load().detect([each]))) for each in played] == [0, 1, 1]
    assert (len(played[2]), "<b>" in page) == (4 * 16000, False)
