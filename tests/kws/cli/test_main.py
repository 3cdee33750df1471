import json
import subprocess
import sys

import pytest

from kws import Detector, __version__
from kws.audio import encode_wav
from kws.cli import main
from kws.manifest import Source
from tests.needs import need_module, need_program
from tests.sounds import take


def kws(*arguments):
    return main([str(argument) for argument in arguments])


def test_synth_then_train_gives_a_model_for_the_word(tmp_path, capsys):
    need_program("espeak-ng")
    need_module("torch")
    options = ["--language", "ky", "--engines", "espeak", "--positives", 5, "--confusables", "кулай"]
    assert kws("synth", "--word", "Акылай", *options, "--out", tmp_path / "clips") == 0
    out = tmp_path / "new" / "model.onnx"
    assert kws("train", "--word", "Акылай", "--data", tmp_path / "clips", "--steps", 2, "--out", out) == 0
    assert "uncalibrated" in capsys.readouterr().out
    assert Detector.load(out).card.steps == 2


def test_detect_reports_good_files_and_names_the_bad_one(spoken, trained, tmp_path, capsys):
    word = spoken[1].select(Source.POSITIVE).segments[0]
    (tmp_path / "notes.wav").write_text("not audio")
    options = ["--model", trained[0], "--threshold", 0.5, "--json"]
    assert kws("detect", tmp_path / "notes.wav", word.recording.path, *options) == 1
    printed = capsys.readouterr()
    ((detection,),) = [result["detections"] for result in json.loads(printed.out)]
    assert detection["time_s"] == pytest.approx(word.end_s, abs=0.35)
    assert detection["score"] > 0.5
    assert "notes.wav" in printed.err


def test_evaluate_gives_each_rate_and_the_own_threshold(spoken, trained, tmp_path, capsys):
    (tmp_path / "hum.wav").write_bytes(encode_wav(take(after_s=20)))
    command = ["evaluate", "--model", trained[0], "--data", spoken[0], "--split", "test", "--noise", tmp_path]
    assert kws(*command, "--json") == 0
    points = json.loads(capsys.readouterr().out)["operating_points"]
    assert [point["target_false_alarms_per_hour"] for point in points] == [1, 0.25, None]
    assert points[0]["missed"] == {"espeak": {"count": 0, "total": 5}}
    assert points[2]["threshold"] == trained[1].threshold
    assert kws(*command) == 0
    assert "0 of 5" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["detect", "absent.wav"], "absent.wav: No such file"),
        (["detect", "a.wav", "--model", __file__], "not an ONNX model"),
        (["detect", "a.wav", "--threshold", "7"], "between 0 and 1"),
        (["evaluate"], "Give some audio"),
        (["evaluate", "--data", "absent"], "absent does not exist"),
    ],
)
def test_bad_input_is_one_line_and_a_failure(arguments, cause, capsys):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_data_for_another_word_is_refused(spoken, capsys):
    assert kws("evaluate", "--data", spoken[0]) == 1
    assert "no clip of «Акылай»" in capsys.readouterr().err


def test_without_torch_training_names_the_extra():
    code = "import runpy, sys; sys.modules['torch'] = None; runpy.run_module('kws', run_name='__main__')"
    command = [sys.executable, "-c", code, "train", "--word", "a", "--out", "a.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("kws train: This needs the `train` extra, for torch.")


@pytest.mark.parametrize(
    "arguments",
    [
        ["evaluate", "--model", "a.onnx", "--model", "b.onnx"],
        ["spot", "folder", "--model", "a.onnx", "--model", "b.onnx"],
        ["train", "--word", "a", "--out", "m.onnx", "--starter", "a.onnx", "--starter", "b.onnx"],
        ["train", "--word", "a", "--word", "b", "--out", "m.onnx"],
    ],
)
def test_a_second_value_is_refused_where_one_is_used(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert "is given twice" in capsys.readouterr().err


def test_it_gives_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"kws {__version__}\n"
