"""Releases as the public gets them, and what staff do to bring them about."""

import csv
import io
import tarfile
from datetime import timedelta

from django.core.management import call_command
from django.test import Client

from tests.volunteers import new_take
from tests.waiting import wait_for
from tests.webapp.bodies import body_of
from webapp.corpus.exports import contents
from webapp.corpus.exports.job import start_export
from webapp.corpus.exports.recall import import_changed
from webapp.corpus.models import Clip, Export, Origin
from webapp.jobs import running
from webapp.jobs.models import Job, JobKind, JobState
from webapp.rights import tasks

A_MINUTE, PAST_UNDO = timedelta(minutes=1), timedelta(minutes=61)


def make_export(word, format="kaldi", *, internal=False):
    job = start_export(word, format=format, internal=internal, licence="CC-BY-4.0", made_by="staff")
    running.run(job.pk)
    return Export.objects.get(job=job)


def publish(word, format="kaldi"):
    return contents.publish(make_export(word, format))


def audio_in(number):
    """The WAV files in a Kaldi release, or None if it is not served."""
    response = Client().get(f"/releases/akylay-{number}.tar")
    if response.status_code != 200:
        return None
    with tarfile.open(fileobj=io.BytesIO(body_of(response))) as archive:
        return {archive.extractfile(member).read() for member in archive if member.name.endswith(".wav")}


def removals():
    table = csv.DictReader(io.StringIO(Client().get("/releases/removals.csv").text))
    return [(row["speaker"], row["clip"]) for row in table]


def sweep():
    """What the workers do by themselves, but for retraining."""
    tasks.sweep()
    for job in Job.objects.filter(kind=JobKind.EXPORT, state=JobState.QUEUED).order_by("pk"):
        running.run(job.pk)
    wait_for(lambda: not Job.objects.filter(kind=JobKind.EXPORT, state=JobState.RUNNING).exists())


def record(person, *, review="accepted"):
    """A new take, as its clip with the audio that was sent."""
    audio = new_take(seconds=0.3, before_s=0.1, after_s=0.1)
    uid = person.say(content=audio).json()["id"]
    Clip.objects.filter(uid=uid).update(review=review)
    clip = Clip.objects.get(uid=uid)
    clip.sent = audio
    return clip


def import_takes(folder, *, republish, count=2):
    """A new import by one speaker, as its record with the audio that was given."""
    (folder / "yes").mkdir(parents=True)
    audio = {new_take(seconds=0.3, before_s=0.1, after_s=0.1) for _ in range(count)}
    for number, content in enumerate(sorted(audio)):
        (folder / f"yes/{folder.name}_nohash_{number}.wav").write_bytes(content)
    call_command("import_audio", folder, word="Акылай", licence="CC0-1.0", republish=republish, stdout=io.StringIO())
    origin = Origin.objects.latest("pk")
    origin.sent = audio
    return origin


def edit_import(origin, **fields):
    was = origin.republish
    vars(origin).update(fields)
    origin.save()
    return import_changed(origin, was_republished=was)
