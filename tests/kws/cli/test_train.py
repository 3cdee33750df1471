import subprocess
import sys

from kws import Detector
from kws.audio import encode_wav, read_audio
from kws.cli import main
from kws.models import STARTER
from tests.needs import need_module


def train(folder, *options):
    """In a process of its own, since the hub's client reads the switch for working offline as it is imported."""
    need_module("torch")
    command = [sys.executable, "-m", "kws", "train", "--word", "banana", "--steps", "5", "--out", "model.onnx"]
    done = subprocess.run([*command, "--cache", "kept", *options], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_a_spelling_is_enough_offline_and_takes_are_added_to_what_was_kept(spoken, tmp_path):
    told = train(tmp_path)
    for said in ("Going on without piper", "read as en", "has not been measured on any person", "uncalibrated"):
        assert said in told
    assert "missed" not in told
    card = Detector.load(tmp_path / "model.onnx").card
    assert card.real_speakers == 0 < card.synthetic_voices
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "kept").rglob("*.wav")}

    (tmp_path / "mine").mkdir()
    takes = [segment for segment in spoken[1] if segment.text == "banana"][:3]
    for number, take in enumerate(takes):
        (tmp_path / f"mine/New Recording {number}.wav").write_bytes(encode_wav(read_audio(take.recording.path)))
    (tmp_path / "mine/silent.wav").write_bytes(encode_wav(0 * read_audio(takes[0].recording.path)))
    told = train(tmp_path, "--takes", "mine")
    assert "silent" in told
    assert "no word can be heard in it" in told
    after = Detector.load(tmp_path / "model.onnx").card
    assert (after.real_speakers, after.positives) == (1, card.positives + 3)
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "kept").rglob("*.wav")} == kept


def test_a_starter_of_another_word_is_refused(tmp_path, capsys):
    need_module("torch")
    options = ["--starter", str(STARTER), "--steps", "1", "--out", str(tmp_path / "a.onnx")]
    assert main(["train", "--word", "banana", *options]) == 1
    assert "cannot start a distilled model of «banana»" in capsys.readouterr().err


def test_the_card_does_not_replace_another_file_of_its_name(tmp_path, capsys):
    need_module("torch")
    (tmp_path / "a.json").write_text('{"mine": 1}')
    assert main(["train", "--word", "banana", "--out", str(tmp_path / "a.onnx")]) == 1
    assert "would replace" in capsys.readouterr().err
    assert (tmp_path / "a.json").read_text() == '{"mine": 1}'
