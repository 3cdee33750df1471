"""What the library is given to train on."""

from unittest import mock

from kws.errors import InputError
from tests.webapp.releases import import_takes
from webapp.corpus.models import Clip
from webapp.jobs import queue, running
from webapp.jobs.models import JobKind
from webapp.training import retraining


def test_only_an_import_that_may_be_republished_gives_its_name_to_a_models_public_card(word, tmp_path):
    private = import_takes(tmp_path / "Айгүл", republish=False)
    import_takes(tmp_path / "book", republish=True)
    Clip.objects.update(review="accepted")
    queue.enqueue(JobKind.RETRAIN, word.text, word_id=word.pk, settings={})
    with mock.patch.object(retraining, "call_in_child", side_effect=InputError("Enough.")) as train:
        running.run_queued()
    assert "Айгүл" not in repr(train.call_args)
    assert all(f"origin={name!r}" in repr(train.call_args) for name in ("book", f"import {private.pk}"))
