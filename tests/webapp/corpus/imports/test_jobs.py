import errno
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from kws.notices import Notice, Reason
from tests.hub import serving
from tests.webapp.importing import upload, wav, zipped
from webapp.campaigns.models import WakeWord
from webapp.corpus import files
from webapp.corpus.imports import uploads, writer
from webapp.corpus.imports.report import ImportReport
from webapp.corpus.models import Clip, Origin, Speaker
from webapp.corpus.tasks import sweep
from webapp.jobs import queue, running
from webapp.jobs.models import Job


def file_names(clips=Clip.objects):
    return sorted(clips.values_list("file_name", flat=True))


def try_again(organiser, job):
    organiser.post(f"/admin/jobs/job/{job.pk}/change/", {"retry": ""})
    running.run_queued()
    return Job.objects.first()


def test_removing_an_import_leaves_no_job_that_names_its_files(organiser):
    kept, _ = (upload(organiser, [(f"{name}.wav", wav(n))], background="positive") for n, name in enumerate("ab"))
    organiser.post(f"/admin/corpus/speaker/remove-import/{Origin.objects.latest('pk').pk}/", {"confirmed": ""})
    assert (file_names(), list(Job.objects.all())) == (["a.wav"], [kept])


def test_an_archive_uploaded_in_pieces_is_imported_and_then_removed(organiser, stored_files, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 10_000)
    archive = zipped({"Топтом/акылай/a_nohash_0.wav": wav(0), "__MACOSX/._a": "x"})
    job = upload(organiser, [("set.ZIP", archive)], licence="CC0-1.0")
    assert (job.state, Clip.objects.get().source) == ("done", "positive")
    assert len(stored_files()) == 1
    record = organiser.get(job.result_url).context["original"]
    assert (record.name, record.licence, record.republish, record.report) == ("../Radio", "CC0-1.0", False, job.outcome)


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"../../out.wav": "x"}, "outside its folder"), ({"a.wav": bytes(101 << 20)}, "expands to more than")],
    ids=["escape", "bomb"],
)
def test_a_hostile_archive_is_refused(organiser, stored_files, tmp_path, files, cause):
    job = upload(organiser, [("set.zip", zipped(files))])
    assert job.state == "failed"
    assert cause in job.outcome
    assert not stored_files()
    assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize("background", ["podcast", "positive"])
def test_files_of_one_name_do_not_replace_each_other_and_what_is_not_audio_is_listed(organiser, background):
    archives = [("day.zip", zipped({"001.wav": wav(seed)})) for seed in (1, 2)]
    job = upload(organiser, [("001.wav", wav(0)), *archives, ("notes.pdf", b"%PDF")], background=background)
    assert file_names() == ["001.wav", "2-day/001.wav", "day/001.wav"]
    assert set(Clip.objects.values_list("source", flat=True)) == {background}
    assert Speaker.objects.count() == 3
    assert "notes.pdf: it is not audio." in job.outcome


def test_a_file_beside_an_archive_is_not_replaced_by_one_inside_it(organiser):
    upload(organiser, [("001.wav", wav(0)), ("day.zip", zipped({"001.wav": wav(1)}))], background="noise")
    assert file_names() == ["001.wav", "day/001.wav"]


def test_audio_beside_an_uploaded_data_set_is_taken_too(organiser):
    data_set = zipped({"акылай/a_nohash_0.wav": wav(1), "чай/a_nohash_0.wav": wav(2)})
    job = upload(organiser, [("set.zip", data_set), ("street.wav", wav(3))], background="noise")
    assert sorted(Clip.objects.values_list("source", flat=True)) == ["confusable", "noise", "positive"], job.outcome


def test_short_clips_are_refused_until_the_organiser_says_what_they_are(organiser):
    takes = [("all.zip", zipped({"recordings/Aida/0.wav": wav(0), "recordings/Bakyt/0.wav": wav(1)}))]
    job = upload(organiser, takes)
    assert job.outcome.startswith("Nothing was imported. recordings/Aida/0.wav is short and has no labels")
    assert (job.state, Origin.objects.count()) == ("failed", 0)
    assert "2 of them the wake word" in upload(organiser, takes, background="positive").outcome
    assert Speaker.objects.count() == 2


def test_an_upload_without_audio_fails_and_lists_its_files(organiser):
    job = upload(organiser, [("notes.pdf", b"%PDF")])
    assert (job.state, Origin.objects.count()) == ("failed", 0)
    assert job.outcome.endswith("holds no audio that can be used.\nSkipped 1:\n  notes.pdf: it is not audio.")


def test_every_reason_that_the_library_gives_has_a_message():
    report = ImportReport()
    for reason in Reason:
        report.notify(Notice(reason.name, reason, "detail"))
    assert all(f"{reason.name}: " in str(report) for reason in Reason)


@pytest.fixture
def at_third_file(monkeypatch):
    """Call a function once the first file of the second batch is written."""
    monkeypatch.setattr(writer, "_BATCH", 2)
    monkeypatch.setattr(writer, "_WRITERS", 1)
    save_audio, saved = files.save_audio, []

    def arrange(interrupt):
        def saving(*args, **kwargs):
            saved.append(save_audio(*args, **kwargs))
            if len(saved) == 3:
                interrupt()

        monkeypatch.setattr(files, "save_audio", saving)

    return arrange


SIX_FILES = [(f"{seed}.wav", wav(seed)) for seed in range(6)]


def clip_files(stored_files):
    return [path for path in stored_files() if "uploads" not in path.parts]


def test_a_failed_import_says_what_it_kept_leaves_no_stray_file_and_can_be_tried_again(
    organiser, stored_files, at_third_file
):
    def fill_the_disk():
        raise OSError(errno.ENOSPC, "No space left on device")

    at_third_file(fill_the_disk)
    job = upload(organiser, SIX_FILES, background="noise")
    assert job.state == "failed"
    assert "Clips that were kept: 2" in job.outcome
    assert "No space left" in job.outcome
    assert "was cut short" in organiser.get(job.result_url).text
    assert len(clip_files(stored_files)) == 2
    assert try_again(organiser, job).state == "done"
    assert list(Origin.objects.values_list("finished", flat=True)) == [True]
    assert Origin.objects.get().clips.count() == len(stored_files()) == 6


def test_a_cancelled_import_says_what_it_kept_and_can_be_tried_again(organiser, stored_files, monkeypatch):
    monkeypatch.setattr(writer, "_BATCH", 2)
    report = running.Run.report

    def cancel_at_two_clips(run, *args):
        if Clip.objects.count() == 2 and Job.objects.count() == 1:
            queue.cancel(Job.objects.all())
            run._save()  # the heartbeat
        report(run, *args)

    monkeypatch.setattr(running.Run, "report", cancel_at_two_clips)
    job = upload(organiser, SIX_FILES, background="noise")
    assert job.state == "cancelled"
    assert "Clips that were kept: 2" in job.outcome
    assert len(clip_files(stored_files)) == 2
    assert "Added 4 clips" in try_again(organiser, job).outcome
    assert Origin.objects.get().clips.count() == len(stored_files()) == 6


def test_the_files_of_an_import_that_was_killed_go_with_its_next_try(
    organiser, stored_files, at_third_file, monkeypatch
):
    def die():
        raise MemoryError

    at_third_file(die)
    with monkeypatch.context() as killed:  # a killed process cleans nothing up
        killed.setattr(writer.journal, "_settle", lambda name: None)
        job = upload(organiser, SIX_FILES, background="noise")
    assert len(clip_files(stored_files)) > Clip.objects.count() == 2
    try_again(organiser, job)
    assert Clip.objects.count() == len(stored_files()) == 6


def test_ordinary_speech_is_an_import_with_its_credit_and_resumes_after_a_break(organiser, monkeypatch, settings):
    with serving(monkeypatch) as hub:
        hub.breaks_at["audio/train.tar.gz"] = 300_000
        for _double_click in range(2):
            organiser.post("/admin/corpus/origin/speech/akylay/", {"hours": 5})
        running.run_queued()
        assert "Nothing was imported. The download failed" in Job.objects.get().outcome
        sweep()
        hub.breaks_at.clear(), hub.starts.clear()
        assert try_again(organiser, Job.objects.get()).state == "done"
    assert ("audio/train.tar.gz", 300_000) in hub.starts
    origin = Origin.objects.get()
    assert (origin.name, origin.licence, origin.republish) == ("FLEURS ky_kg", "CC-BY-4.0", False)
    assert "google/fleurs" in origin.credit
    assert set(origin.clips.values_list("source", flat=True)) == {"podcast"}
    held_out = ["ky_kg/dev/dev0.wav", "ky_kg/dev/dev2.wav", "ky_kg/test/test1.wav", "ky_kg/test/test2.wav"]
    assert file_names(origin.clips.filter(split="validation")) == held_out
    assert origin.clips.filter(split="train").count() == 12
    assert not list(settings.SCRATCH_DIR.rglob("*.wav"))


def test_a_download_that_nobody_resumes_is_removed_after_a_week(organiser, monkeypatch, settings):
    with serving(monkeypatch) as hub:
        hub.breaks_at["audio/train.tar.gz"] = 300_000
        organiser.post("/admin/corpus/origin/speech/akylay/", {"hours": 5})
        running.run_queued()
    assert list(settings.SCRATCH_DIR.rglob("*.wav"))
    Job.objects.update(created_at=timezone.now() - timedelta(days=8))
    sweep()
    assert not list(settings.SCRATCH_DIR.rglob("*.wav"))


def test_the_command_fetches_ordinary_speech(monkeypatch):
    monkeypatch.setattr("webapp.commands._WORKER_WAIT_S", 0.01)
    with serving(monkeypatch):
        call_command("fetch_speech", hours=5.5 / 3600)
    assert Clip.objects.count() == 6


def test_a_language_that_fleurs_lacks_starts_no_job(organiser):
    WakeWord.objects.update(language="tt")
    assert "FLEURS has no speech" in organiser.post("/admin/corpus/origin/speech/akylay/", {"hours": 5}).text
    assert not Job.objects.exists()
