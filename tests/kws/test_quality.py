import numpy as np
import pytest

from kws import quality
from kws.audio import read_audio
from kws.formats import read_dataset
from kws.quality import Fault
from tests.needs import need_shared
from tests.sounds import take, vowel


@pytest.mark.parametrize(
    ("sound", "faults"),
    [
        ({}, ()),
        ({"level": 0.003, "noise": 0.00005}, (Fault.QUIET,)),
        ({"level": 3}, (Fault.CLIPPED,)),
        ({"after_s": 0}, (Fault.CUT_OFF,)),
        ({"before_s": 0}, (Fault.CUT_OFF,)),
        ({"noise": 0.025}, (Fault.NOISY,)),
        ({"level": 0, "noise": 0.05}, (Fault.NO_WORD,)),
    ],
)
def test_each_fault_is_named(sound, faults):
    assert quality.check(take(**sound)).faults == faults


def test_a_tap_on_the_screen_is_not_taken_for_the_word():
    samples = take(before_s=1.0)
    samples[2000:2100] = np.random.default_rng(0).uniform(-0.9, 0.9, 100)
    assert quality.locate_word(samples) == pytest.approx((1.0, 1.6), abs=0.03)


def test_a_constant_offset_is_silence():
    assert quality.is_silent(np.full(16000, 0.2, np.float32))
    assert not quality.is_silent(take(level=0.003))


def test_real_words_are_found_where_their_labels_put_them():
    errors_s = [
        np.abs(np.subtract(quality.locate_word(read_audio(s.recording.path), s.text), (s.start_s, s.end_s))).max()
        for s in read_dataset(need_shared("audio/train/alexa"))
    ]
    assert np.mean(np.less(errors_s, 0.1)) > 0.85


def spoken(*pauses_s):
    """Sounds of 0.4 s with these pauses between them, from 0.5 s on. The second is the loudest."""
    sounds = [
        np.pad(vowel(0.4, level=0.1 if n != 1 else 0.3), (int(s * 16000), 0)) for n, s in enumerate((0.5, *pauses_s))
    ]
    samples = np.pad(np.concatenate(sounds), (0, 8000))
    return (samples + np.random.default_rng(0).normal(0, 0.001, len(samples))).astype(np.float32)


@pytest.mark.parametrize(
    ("text", "pauses_s", "span_s"),
    [
        ("Бүгүн күн абдан жылуу.", (0.35, 0.35, 2.5), (0.5, 5.3)),
        ("打开台灯", (0.35,), (0.5, 1.65)),
        ("view glass", (0.6,), (0.5, 1.9)),
        ("view glass", (0.1, 2.5), (0.5, 1.4)),  # and a cough
        ("Акылай", (0.6,), (1.5, 1.9)),  # after a cough
        ("", (0.6,), (0, 2.4)),
    ],
)
def test_the_span_holds_all_that_the_text_says(text, pauses_s, span_s):
    found = quality.check(spoken(*pauses_s), text)
    assert (found.word_s, found.faults) == (pytest.approx(span_s, abs=0.03), ())


@pytest.mark.parametrize("noise", [0, 0.006])
def test_digital_silence_around_a_take_does_not_move_its_word(noise):
    assert quality.locate_word(np.pad(take(noise=noise), 16000)) == pytest.approx((1.5, 2.1), abs=0.03)


def test_a_real_take_that_ends_in_digital_silence_is_located():
    samples = read_audio(need_shared("audio/train/alexa/audio/001.opus"))
    assert quality.locate_word(samples, "alexa") == pytest.approx((1.0, 1.88), abs=0.1)
