"""Models for tests that are not about training: the starter's file under a new number."""

import uuid

from django.core.files.base import ContentFile

from kws import Detector
from kws.models import STARTER, STARTER_INT8
from webapp.storage.backend import store
from webapp.training.models import int8_name


def add_model(word, clips=()):
    model = word.trained_models.create(
        number=word.trained_models.count() + 1,
        file_name=f"models/{uuid.uuid4().hex}.onnx",
        card_json=Detector.load().card.to_json(),
        report={"verdict": "unproven", "objections": []},
    )
    # After the row, or a sweep may take them for strays.
    for name, file in ((model.file_name, STARTER), (int8_name(model.file_name), STARTER_INT8)):
        store.save(name, ContentFile(file.read_bytes()))
    model.clips.set(clips)
    return model
