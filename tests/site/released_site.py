"""Run by the released commit's `akylai shell`: fills a site and backs it up. It prints what the test must know."""

import contextlib
import io
import json
import sys
from pathlib import Path

import numpy as np
from django.core.management import call_command
from django.test import Client
from webapp.corpus.exporting import start_export

from kws.audio import encode_wav
from tests.kws.corpora import small_corpus
from tests.sounds import take
from tests.volunteers import Volunteer
from tests.webapp.trained import add_model
from webapp.campaigns.first_campaign import create_first_campaign
from webapp.campaigns.models import WakeWord
from webapp.corpus import exports, featurising
from webapp.corpus.models import Clip, Export
from webapp.installation.preparing import prepare
from webapp.jobs import running
from webapp.training.promotion import put_live


def send(method, path, body, headers):
    return Client(headers={"Host": "localhost"}).generic(method, path, body, headers=headers)


def export():
    return start_export(word, format="kaldi", internal=False, licence="CC-BY-4.0", made_by="organiser")


def publish():
    running.run((job := export()).pk)
    exports.publish(Export.objects.get(job=job))


with contextlib.redirect_stdout(io.StringIO()):
    prepare()
    create_first_campaign()
    word = WakeWord.objects.get()
    failed = export()
    running.run(failed.pk)  # there is nothing to export yet

    stays, leaves = Volunteer(send, may_publish=True), Volunteer(send)
    sentence = next(line["text"] for line in stays.lines if " " in line["text"])
    with_a_pause = np.concatenate([take(1, after_s=0.2), take(2, before_s=0.2, seconds=0.3)])  # 0.5 to 1.8 s
    stays.say(), stays.say(sentence, encode_wav(with_a_pause)), leaves.say()
    featurising.featurise_batch()
    Clip.objects.update(review="accepted")
    put_live(word, add_model(word, Clip.objects.filter(speaker__may_publish=True)))
    publish()
    small_corpus(Path("radio"))
    call_command("import_audio", "radio", word="Акылай", licence="All rights reserved")
    publish()
    queued = export()
    call_command("backup", "backups")
    leaves.as_owner("DELETE", "/api/mine")

json.dump({"stays": stays.code, "leaves": leaves.code, "failed": failed.pk, "queued": queued.pk}, sys.stdout)
