from dataclasses import replace

import numpy as np
import pytest

from kws import Detector
from kws.card_in_file import read_card, with_card
from kws.errors import InputError
from kws.models import STARTER, STARTER_INT8
from tests.needs import need_module
from tests.sounds import take


@pytest.mark.parametrize("path", [STARTER, STARTER_INT8])
@pytest.mark.parametrize("origins", [(), ("Ысык-Көл " * 2000,)])
def test_a_replaced_card_leaves_a_valid_model_that_scores_the_same(path, origins):
    onnx, original = need_module("onnx"), Detector.load(path)
    assert read_card(path.read_bytes()) == original.card
    card = replace(original.card, threshold=0.25, origins=origins)
    changed = with_card(path.read_bytes(), card)
    onnx.checker.check_model(changed)
    assert Detector(changed).card == card
    assert np.array_equal(Detector(changed).posteriors(take()), original.posteriors(take()))


def test_any_other_bytes_are_refused():
    rng, model = np.random.default_rng(0), STARTER_INT8.read_bytes()
    for content in [b"", b"oops", model[: len(model) // 2], *(rng.bytes(size) for size in range(1, 300))]:
        with pytest.raises(InputError):
            read_card(content)
