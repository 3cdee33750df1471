"""Models for tests that are not about training: the starter's file under a new number."""

import uuid
from dataclasses import replace
from unittest import mock

from django.core.files.base import ContentFile

from kws import Detector
from kws.card_in_file import with_card
from kws.evaluation.gate import Candidate
from kws.models import STARTER, STARTER_INT8
from tests.hearings import hearing
from webapp.jobs import queue, running
from webapp.jobs.models import JobKind
from webapp.storage.backend import store
from webapp.training import reports, retraining
from webapp.training.models import int8_name


def add_model(word, clips=(), **card):
    unmeasured = reports.summarise(hearing((), hours=0))
    model = word.trained_models.create(
        number=word.trained_models.count() + 1,
        file_name=f"models/{uuid.uuid4().hex}.onnx",
        card_json=replace(Detector.load().card, **card).to_json(),
        report={"verdict": "unproven", "objections": [], "rival": None, "rival_validation": None}
        | {"validation": unmeasured, "test": unmeasured},
    )
    # After the row, or a sweep may take them for strays.
    for name, file in ((model.file_name, STARTER), (int8_name(model.file_name), STARTER_INT8)):
        store.save(name, ContentFile(file.read_bytes()))
    model.clips.set(clips)
    return model


def retrain_to(word, ours, theirs=None, *, real_speakers=9, meanwhile=lambda: None, **more):
    """Run a retraining job in which training is skipped, and validation gives these hearings. Returns the model."""

    def train(*arguments, **named):
        meanwhile()
        card = replace(Detector.load().card, word=word.text, real_speakers=real_speakers, threshold=ours.threshold)
        files = (
            with_card(STARTER.read_bytes(), replace(card, precision="float32")),
            with_card(STARTER_INT8.read_bytes(), card),
        )
        return Candidate(*files, ours, theirs, hearing(()), **more)

    job = queue.enqueue(JobKind.RETRAIN, word.text, word_id=word.pk, settings={})[0]
    with mock.patch.object(retraining, "call_in_child", train), mock.patch.object(reports, "keep_worst_errors"):
        running.run_queued()
    return word.trained_models.get(job=job)
