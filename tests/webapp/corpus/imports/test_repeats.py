import pytest
from django.utils import timezone

from kws.manifest import Manifest, Recording, Segment, Source
from tests.webapp.importing import import_audio, wav, write
from webapp.corpus import permitted
from webapp.corpus.imports.importing import import_synthetic
from webapp.corpus.models import Clip, Origin, Speaker
from webapp.corpus.recording.featurising import featurise_batch

WORD = ("--word", "Акылай")
SPEECH = ("--background", "speech", *WORD)
FREE = ("--licence", "CC0-1.0", "--republish")


def public():
    return sorted(permitted.publishable(Clip.objects.all()).values_list("file_name", flat=True))


@pytest.fixture
def folders(tmp_path):
    write(tmp_path / "private/audio/meeting.wav", wav(1))
    write(tmp_path / "free/audio/book.wav", wav(2))
    return tmp_path / "private/audio", tmp_path / "free/audio"


def test_two_folders_of_one_name_are_two_imports_and_only_the_ticked_one_is_public(folders):
    import_audio(folders[0], *SPEECH, "--licence", "All rights reserved")
    import_audio(folders[1], *SPEECH, *FREE)
    assert sorted(Clip.objects.values_list("file_name", "origin__name", "origin__licence")) == [
        ("book.wav", "audio", "CC0-1.0"),
        ("meeting.wav", "audio", "All rights reserved"),
    ]
    assert public() == ["book.wav"]


def test_a_licence_alone_or_a_list_of_synthetic_voices_makes_nothing_public(tmp_path, word):
    write(tmp_path / "set/акылай/robot_nohash_0.wav", wav(1))
    write(tmp_path / "set/synthetic.txt", "robot")
    import_audio(tmp_path / "set", *WORD, "--licence", "CC0-1.0")
    assert (Clip.objects.get().kind, public()) == ("synthetic", [])
    write(tmp_path / "made.wav", wav(2))
    made = Segment("made", Recording("made", tmp_path / "made.wav", "espeak", True), "voice", Source.POSITIVE, "Акылай")
    for _ in range(2):
        import_synthetic(Manifest.of([made]), word=word, progress=bool)
    assert (Origin.objects.filter(synthetic=True).count(), public()) == (1, ["made.wav"])


def test_importing_a_part_again_with_leave_to_republish_frees_only_that_part(folders):
    import_audio(*folders, *SPEECH)
    assert "moved to this import and its licence: 1." in import_audio(folders[1], *SPEECH, *FREE)
    assert public() == ["book.wav"]
    import_audio(folders[1], *SPEECH)
    import_audio(folders[1], *SPEECH, "--licence", "CC0-1.0")
    assert (Origin.objects.count(), public()) == (2, ["book.wav"])
    assert "may no longer be republished" in import_audio(folders[1], *SPEECH, "--licence", "All rights reserved")
    assert (sorted(Origin.objects.values_list("licence", flat=True)), public()) == (["", "All rights reserved"], [])


def test_the_same_audio_with_the_right_label_repairs_a_wrong_one(tmp_path, stored_files):
    for seed in range(3):
        write(tmp_path / f"mine/{seed}.wav", wav(seed))
    import_audio(tmp_path / "mine", *SPEECH)
    featurise_batch()
    ids = set(Clip.objects.values_list("pk", flat=True))
    Clip.objects.filter(file_name="0.wav").update(review="rejected", reason="other", reviewed_at=timezone.now())
    assert "another label, which is now corrected: 3." in import_audio("--takes", tmp_path / "mine", *WORD)
    labels = Clip.objects.values_list("source", "label", "review", "checked_at", "origin", "speaker")
    assert set(labels) == {("positive", "акылай", "accepted", None, Origin.objects.get().pk, Speaker.objects.get().pk)}
    assert set(Clip.objects.values_list("pk", flat=True)) == ids
    featurise_batch()
    assert {path.parent.name for path in stored_files()} == {Speaker.objects.get().key}
    assert len(stored_files()) == 6


def test_no_guess_and_no_import_overrules_a_stated_label_a_reviewer_or_a_volunteer(tmp_path, volunteer):
    for seed in range(3):
        write(tmp_path / f"radio/{seed}.wav", wav(seed))
    volunteer().say(content=wav(0))
    import_audio("--takes", tmp_path / "radio", *WORD)
    assert "3 were there already" in import_audio(tmp_path / "radio", *WORD)
    Clip.objects.filter(file_name="1.wav").update(reviewed_at=timezone.now())
    import_audio(tmp_path / "radio", *SPEECH, *FREE)
    assert dict(Clip.objects.values_list("file_name", "source")) == {
        "": "positive",
        "1.wav": "positive",
        "2.wav": "podcast",
    }
    assert Clip.objects.get(file_name="").origin is None


def test_an_import_is_listed_with_its_clips_and_can_be_corrected_and_removed(organiser, folders, stored_files):
    for folder in folders:
        import_audio(folder, *SPEECH)
    book = Origin.objects.last()
    assert organiser.get("/admin/corpus/origin/").context["cl"].result_count == 2
    page = f"/admin/corpus/origin/{book.pk}/change/"
    assert f"?origin__id__exact={book.pk}&amp;source__exact=podcast" in organiser.get(page).text
    clips = organiser.get(f"/admin/corpus/clip/?origin__id__exact={book.pk}").text
    assert ("book.wav" in clips, "meeting.wav" in clips) == (True, False)
    organiser.post(page, {"name": "A book", "licence": "CC0-1.0", "republish": "on"})
    assert public() == ["book.wav"]
    removal = next(part for part in organiser.get(page).text.split('"') if "remove" in part)
    organiser.post(removal, {"confirmed": "yes"})
    assert (Origin.objects.count(), Clip.objects.get().file_name, len(stored_files())) == (1, "meeting.wav", 1)
    assert "Added 1 clip " in import_audio(folders[1], *SPEECH)
