import csv
import io
import json
import tarfile

import numpy as np
import pyarrow.parquet as pq
import pytest
from django.core.management import CommandError, call_command

from kws.formats import read_dataset
from kws.manifest import Manifest
from tests.kws.corpora import essence, small_corpus
from tests.webapp.bodies import body_of
from tests.webapp.releases import removals
from webapp import commands
from webapp.corpus.exports import job as export_job
from webapp.corpus.manifests import segments_of, usable_clips
from webapp.corpus.models import Clip, Export, Speaker
from webapp.corpus.recording.featurising import featurise_batch
from webapp.jobs import running
from webapp.jobs.models import Job

RELEASE = "/releases/akylay-1.tar"


@pytest.fixture(autouse=True)
def no_wait_for_a_worker(monkeypatch):
    monkeypatch.setattr(commands, "_WORKER_WAIT_S", 0.01)


@pytest.fixture
def people(volunteer):
    """Six women of Osh and a man of Naryn allow publishing, and one person does not."""
    answers = [{"gender": "female", "region": "osh"}] * 6 + [{"gender": "male", "region": "naryn"}]
    people = [*(volunteer(may_publish=True, **each) for each in answers), volunteer()]
    for person in people:
        person.takes = [person.say(text).json()["id"] for text in ("Акылай", "чай")]
    Clip.objects.update(review="accepted")
    people[0].say()  # pending
    featurise_batch()
    return people


def command(name, *arguments, **options):
    output = io.StringIO()
    call_command(name, *map(str, arguments), stdout=output, **options)
    return output.getvalue()


@pytest.mark.parametrize("format", ["kaldi", "webdataset"])
def test_the_default_holds_only_what_may_be_published_whole_and_under_aliases(people, word, tmp_path, format):
    small_corpus(tmp_path / "unknown")
    command("import_audio", tmp_path / "unknown", word="Акылай")
    command("export_audio", format=format, out=tmp_path / "out")
    exported, agreed = read_dataset(tmp_path / "out"), usable_clips(word).filter(speaker__may_publish=True)
    expected = Manifest.of(segment for segment, _ in segments_of(agreed, scratch=tmp_path))
    assert sorted(row[1:] for row in essence(exported)) == sorted(row[1:] for row in essence(expected))
    assert (len(exported), len({segment.speaker for segment in exported})) == (14, 7)
    everything = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    secrets = [
        *Speaker.objects.values_list("key", flat=True),
        *(uid.hex for uid in Clip.objects.values_list("uid", flat=True)),
    ]
    assert not any(secret[:12].encode() in everything for secret in [*secrets, str(tmp_path)])
    with (tmp_path / "out/speakers.csv").open() as file:
        assert sorted((row["gender"], row["region"]) for row in csv.DictReader(file)) == [
            ("", ""),
            *[("female", "osh")] * 6,
        ]

    command("import_audio", tmp_path / "unknown", word="Акылай", licence="CC0-1.0", republish=True)
    command("export_audio", format=format, out=tmp_path / "more")
    assert len(read_dataset(tmp_path / "more")) == 14 + 16
    assert "- unknown: CC0-1.0" in (tmp_path / "more/README.md").read_text()


def test_a_speaker_has_one_alias_in_every_format_and_the_table_has_the_stored_features(people, tmp_path, settings):
    for format in ("speech-commands", "features"):
        command("export_audio", format=format, out=tmp_path / format)
    whose = pq.read_table(tmp_path / "features/features.clips.parquet").to_pylist()
    assert {(s.speaker, s.split) for s in read_dataset(tmp_path / "speech-commands")} == {
        (r["speaker"], r["split"]) for r in whose
    }
    first = list(pq.read_table(tmp_path / "features/features.parquet").to_pylist()[0].values())
    assert first == [*np.load(settings.MEDIA_ROOT / Clip.objects.earliest("pk").features_name), 1, "positive"]


def test_an_internal_export_has_everyone_is_logged_and_cannot_be_published(people, organiser, client):
    organiser.post("/admin/corpus/export/new/akylay/", {"format": "kaldi", "licence": "x", "internal": "on"})
    running.run_queued()
    export = Export.objects.get()
    content = body_of(organiser.get(f"/admin/corpus/export/{export.pk}/download/"))
    assert sum(name.endswith(".wav") for name in tarfile.open(fileobj=io.BytesIO(content)).getnames()) == 16  # noqa: SIM115
    assert export.made_by == "staff0"
    assert "Downloaded." in organiser.get(f"/admin/corpus/export/{export.pk}/history/").text
    page = organiser.post("/admin/corpus/export/", {"action": "publish", "_selected_action": export.pk}, follow=True)
    assert "Only a finished export" in page.text
    assert client.get(RELEASE).status_code == 404


@pytest.mark.parametrize("act", ["withdraw", "delete", "revoke"])
def test_taking_back_erases_the_release_is_listed_and_is_not_undone_by_an_import(
    people, client, tmp_path, stored_files, act
):
    assert RELEASE in command("export_audio", format="speech-commands", publish=True, out=tmp_path / "old")
    command("export_audio", format="kaldi", internal=True)
    assert body_of(client.get(RELEASE))[:6] == b"akylay"
    people[-1].as_owner("PATCH", "/api/mine", json.dumps({"may_publish": False}))  # no change: they never agreed
    assert (client.get(RELEASE).status_code, removals()) == (200, [])

    me, alias = people[0], Speaker.objects.earliest("pk").alias
    requests = {
        "withdraw": ("DELETE", "/api/mine"),
        "delete": ("DELETE", f"/api/mine/clips/{me.takes[0]}"),
        "revoke": ("PATCH", "/api/mine", json.dumps({"may_publish": False})),
    }
    me.as_owner(*requests[act])
    assert client.get(RELEASE).status_code == 410
    assert sum(path.suffix == ".tar" for path in stored_files()) == (act == "revoke")  # the internal one may stay
    [(speaker, clip)] = removals()
    assert (speaker, clip.startswith(alias)) == (alias, act == "delete")
    assert list((tmp_path / "old").glob(f"akylay/{alias}_nohash_0.wav"))
    clips = Clip.objects.count()
    with pytest.raises(CommandError, match="Nothing could be imported"):
        command("import_audio", tmp_path / "old", word="Акылай")
    assert Clip.objects.count() == clips


@pytest.mark.parametrize("request_", [("DELETE", "/api/mine"), ("PATCH", "/api/mine", '{"may_publish": false}')])
def test_an_export_that_is_being_written_starts_again_without_the_speaker(
    people, word, monkeypatch, stored_files, request_
):
    write = export_job.export

    def write_then_take_back(*arguments, **named):
        written = write(*arguments, **named)
        people[0].as_owner(*request_)
        return written

    monkeypatch.setattr(export_job, "export", write_then_take_back)
    export_job.start_export(word, format="kaldi", internal=False, licence="x", made_by="me")
    running.run_queued()
    assert (Job.objects.get().state, Export.objects.get().clip_count) == ("done", 12)
    [packed] = [path for path in stored_files() if path.suffix == ".tar"]
    with tarfile.open(packed) as archive:
        assert sum(name.endswith(".wav") for name in archive.getnames()) == 12


def test_with_nothing_to_publish_it_says_so(volunteer):
    volunteer().say()
    with pytest.raises(CommandError, match="nothing to export"):
        command("export_audio", format="kaldi")
