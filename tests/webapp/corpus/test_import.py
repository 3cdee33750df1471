import io
import json
import uuid
import zipfile
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from kws.audio import encode_wav
from tests.kws.corpora import small_corpus
from tests.sounds import take
from webapp.campaigns.models import WakeWord
from webapp.corpus.imports import uploads
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Clip, Speaker
from webapp.corpus.recording.featurising import featurise_batch
from webapp.jobs import running
from webapp.jobs.models import Job
from webapp.rights.withdrawal import withdraw


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def import_audio(*arguments):
    output = io.StringIO()
    call_command("import_audio", *map(str, arguments), stdout=output)
    return output.getvalue()


@pytest.fixture
def commands(tmp_path):
    for speaker in range(20):
        for index, text in enumerate(["ALEXA", "cat"]):
            write(tmp_path / f"set/{text}/s{speaker}_nohash_0.wav", encode_wav(take(2 * speaker + index)))
    return tmp_path / "set"


def test_speech_commands_arrive_labelled_split_by_speaker_and_only_once(commands):
    assert "Added 40 clips (1.1 min), 20 of them the wake word." in import_audio(commands, "--word", "alexa")
    assert "40 were there already" in import_audio(commands, "--word", "Alexa")
    word = WakeWord.objects.get(slug="alexa")
    assert word.language == "en"
    assert Counter(Speaker.objects.values_list("split", flat=True)) == {"train": 16, "validation": 2, "test": 2}
    assert Counter(usable_clips(word).values_list("source", flat=True)) == {"positive": 20, "base_neg": 20}


def test_a_kaldi_segment_keeps_its_place_in_the_clip_through_featurising(tmp_path, word):
    write(tmp_path / "k/long.wav", encode_wav(np.concatenate([take(1, before_s=3), take(2)])))
    tables = {
        "wav.scp": "r long.wav",
        "segments": "a r 2.9 3.7\nb r 4.6 5.2\nc r 90 91",
        "text": "a акылай\nb Чай\nc x",
    }
    for name, table in tables.items():
        write(tmp_path / "k" / name, table)
    assert "c: it starts after the end" in import_audio(tmp_path / "k", "--word", "Акылай")
    featurise_batch()
    (first, _), (second, _) = segments_of(usable_clips(word), scratch=tmp_path)
    assert (first.source, first.start_s, first.end_s) == ("positive", pytest.approx(1), pytest.approx(1.8))
    assert (second.source, second.speaker) == ("confusable", first.speaker)


def test_bad_background_files_are_listed_and_the_rest_is_split_by_file(tmp_path):
    for number in range(6):
        write(tmp_path / f"all/radio/{number}.wav", encode_wav(take(number)))
    write(tmp_path / "all/noise/fan.wav", encode_wav(take(9)))
    write(tmp_path / "all/radio/empty.mp3", b"")
    write(tmp_path / "all/radio/mute.wav", encode_wav(np.zeros(9999, np.float32)))
    output = import_audio(tmp_path / "all", "--word", "Акылай", "--licence", "CC0-1.0")
    assert "empty.mp3: The file is empty." in output
    assert "mute.wav: it is silent" in output
    assert Counter(Clip.objects.values_list("source", "split", "origin__licence")) == {
        ("podcast", "train", "CC0-1.0"): 4,
        ("podcast", "validation", "CC0-1.0"): 2,
        ("noise", "train", "CC0-1.0"): 1,
    }


def test_a_mistyped_word_makes_no_new_one(tmp_path):
    small_corpus(tmp_path / "set")
    with pytest.raises(CommandError, match="Did you mean «Акылай»"):
        import_audio(tmp_path / "set", "--word", "Акылаи")


def test_a_wrong_path_is_named_and_makes_no_wake_word(tmp_path):
    with pytest.raises(CommandError, match="nowhere does not exist"):
        import_audio(tmp_path / "nowhere", "--word", "alexa")
    assert not WakeWord.objects.filter(slug="alexa").exists()


def test_importing_again_does_not_bring_a_withdrawn_speaker_back(commands, stored_files):
    import_audio(commands, "--word", "alexa")
    withdraw(speaker=Speaker.objects.first())
    assert import_audio(commands, "--word", "alexa").count("the speaker has withdrawn") == 2
    assert Clip.objects.count() == len(stored_files()) == 38


def upload(organiser, name, content):
    key = uuid.uuid4()
    for piece, start in enumerate(range(0, len(content), uploads.PIECE_BYTES)):
        organiser.put(f"/admin/corpus/clip/upload/{key}/0/{piece}/", content[start : start + uploads.PIECE_BYTES])
    fields = {"name": "../Radio", "background": "podcast", "upload": key, "listing": json.dumps([[name, len(content)]])}
    organiser.post("/admin/corpus/clip/import/akylay/", fields)
    running.run_queued()
    return Job.objects.first()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_an_archive_uploaded_in_pieces_is_imported_and_then_removed(organiser, stored_files, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 10_000)
    files = {"Топтом/акылай/a_nohash_0.wav": encode_wav(take()), "__MACOSX/._a": "x"}
    job = upload(organiser, "set.ZIP", zipped(files))
    assert (job.state, Clip.objects.get().source) == ("done", "positive")
    assert len(stored_files()) == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"../../out.wav": "x"}, "outside its folder"), ({"a.wav": bytes(101 << 20)}, "expands to more than")],
    ids=["escape", "bomb"],
)
def test_a_hostile_archive_is_refused(organiser, stored_files, tmp_path, files, cause):
    job = upload(organiser, "set.zip", zipped(files))
    assert job.state == "failed"
    assert cause in job.outcome
    assert not stored_files()
    assert not list(tmp_path.rglob("*.wav"))
