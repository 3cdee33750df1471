import json
import subprocess
import sys

from kws.cli import main
from kws.models import STARTER, STARTER_INT8
from tests.speech import spoken


def test_a_pipe_gives_its_detection_while_it_is_still_open():
    wav = spoken("Акылай", pause_s=2)
    command = [sys.executable, "-m", "kws", "detect", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as detect:
        detect.stdin.write(wav[:40] + b"\0\0\0\x80" + wav[44:])  # the length that arecord writes
        detect.stdin.flush()
        name, time, _ = detect.stdout.readline().decode().split("\t")
        assert (name, 1.3 < float(time.removesuffix(" s")) < 2.2) == ("-", True)
    assert detect.returncode == 0


def test_every_model_hears_every_file_of_a_folder(tmp_path, second_model, capsys):
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.wav").write_bytes(spoken("салам"))
    (tmp_path / "inner/b.WAV").write_bytes(spoken("Акылай"))
    (tmp_path / "notes.txt").write_text("notes")
    assert main(["detect", str(tmp_path), "--model", str(STARTER_INT8), "--model", str(second_model), "--json"]) == 0
    printed = capsys.readouterr()
    assert [(row["file"][-5:], row["word"], len(row["detections"])) for row in json.loads(printed.out)] == [
        ("a.wav", "Акылай", 0),
        ("a.wav", "Second", 0),
        ("b.WAV", "Акылай", 1),
        ("b.WAV", "Second", 1),
    ]
    assert "notes.txt" in printed.err


def test_two_models_of_one_word_are_told_apart_by_their_files(tmp_path, capsys):
    (tmp_path / "a.wav").write_bytes(spoken("Акылай"))
    assert main(["detect", str(tmp_path / "a.wav"), "--model", str(STARTER), "--model", str(STARTER_INT8)]) == 0
    assert {line.split("\t")[3] for line in capsys.readouterr().out.splitlines()} == {str(STARTER), str(STARTER_INT8)}


def test_a_folder_without_audio_is_named(tmp_path, capsys):
    assert main(["detect", str(tmp_path)]) == 1
    assert "holds no audio files" in capsys.readouterr().err
