import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kws import Detector
from kws.audio import read_audio, to_float, to_pcm16
from kws.card import ModelCard
from kws.errors import InputError
from kws.models import STARTER
from tests.needs import need_module, need_program

quick = settings(max_examples=15, derandomize=True, deadline=None)


@pytest.fixture(scope="module", params=[None, STARTER], ids=["int8", "float"])
def detector(request):
    return Detector.load(request.param)


@pytest.fixture(scope="module")
def say(tmp_path_factory):
    program, path = need_program("espeak-ng"), tmp_path_factory.mktemp("said") / "said.wav"

    def say(text):
        subprocess.run([program, "-v", "ky", "-w", path, text], check=True)
        return np.pad(read_audio(path), 8000)

    return say


@pytest.fixture(scope="module")
def twice(say):
    return np.concatenate([say("Акылай"), say("Бүгүн күн жылуу"), say("Акылай")])


def test_the_starter_fires_once_for_each_word_soon_after_it(detector, say, twice):
    first, second = detector.stream().push(twice).detections
    assert detector.word == "Акылай"
    assert 0.9 < first.time_s < 1.6
    assert second.time_s - first.time_s == pytest.approx((len(twice) - len(say("Акылай"))) / 16000, abs=0.15)
    assert first.score > detector.threshold


@pytest.mark.parametrize("text", ["Алтынай", "кулай", "калай", "Акылбек", "Кечээ шаарга барып, китеп сатып алдым."])
def test_the_starter_ignores_other_kyrgyz(detector, say, text):
    assert detector.stream().push(say(text)).detections == ()


@pytest.mark.parametrize("level", [0, 0.001, 0.3])
def test_the_starter_ignores_silence_and_noise(detector, level):
    assert detector.stream().push(np.random.default_rng(0).normal(0, level, 160_000)).detections == ()


@quick
@given(cuts=st.lists(st.integers(0, 90_000), max_size=40))
def test_any_chunking_gives_the_same_posteriors_and_detections(detector, twice, cuts):
    whole, stream = detector.stream().push(twice), detector.stream()
    updates = [stream.push(chunk) for chunk in np.split(twice, sorted(cuts))]
    np.testing.assert_allclose(np.concatenate([u.posteriors for u in updates]), whole.posteriors, atol=1e-5)
    assert [d.time_s for u in updates for d in u.detections] == [d.time_s for d in whole.detections]


@quick
@given(sizes=st.lists(st.integers(0, 9000), min_size=1, max_size=5))
def test_streams_in_a_batch_are_independent(detector, twice, sizes):
    sources = [np.roll(twice, 3000 * index)[: 6 * size].reshape(6, size) for index, size in enumerate(sizes)]
    streams = [detector.stream() for _ in sizes]
    rounds = [detector.push_many(streams, chunks) for chunks in zip(*sources, strict=True)]
    for source, updates in zip(sources, zip(*rounds, strict=True), strict=True):
        heard = np.concatenate([update.posteriors for update in updates])
        np.testing.assert_allclose(heard, detector.posteriors(source.ravel()), atol=1e-5)


def test_threads_can_share_a_detector(detector, twice):
    sources = [np.roll(twice, 5000 * index) for index in range(4)]
    with ThreadPoolExecutor(4) as pool:
        heard = list(pool.map(lambda source: detector.scan(np.array_split(source, 60)), sources))
    np.testing.assert_allclose(heard, [detector.posteriors(source) for source in sources], atol=1e-5)


def test_int16_and_float32_give_one_equal_posterior_a_frame(detector, twice):
    pcm = to_pcm16(twice)
    posteriors = detector.posteriors(pcm)
    assert posteriors.dtype == np.float32
    assert len(posteriors) == len(pcm) // round(detector.frame_s * 16000)
    np.testing.assert_array_equal(posteriors, detector.posteriors(to_float(pcm)))


@quick
@given(cuts=st.lists(st.integers(0, 9000), max_size=10))
def test_int16_and_float_chunks_can_follow_each_other(detector, twice, cuts):
    pcm, stream = to_pcm16(twice[8000:20_000]), detector.stream()
    chunks = [to_float(chunk) if index % 2 else chunk for index, chunk in enumerate(np.split(pcm, sorted(cuts)))]
    heard = np.concatenate([stream.push(chunk).posteriors for chunk in chunks])
    np.testing.assert_allclose(heard, detector.posteriors(pcm), atol=1e-5)


def test_the_callers_buffer_is_neither_changed_nor_kept(detector, twice):
    stream, buffer, heard = detector.stream(), np.empty(1000, np.float32), []
    for chunk in (loud := 9 * twice[:20_000]).reshape(-1, 1000):
        buffer[:] = chunk
        heard.append(stream.push(buffer).posteriors)
        np.testing.assert_array_equal(buffer, chunk)
    np.testing.assert_allclose(np.concatenate(heard), detector.posteriors(loud.clip(-1, 1)), atol=1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("gain", [1, 0.01])
def test_floats_at_the_scale_of_int16_are_refused(detector, twice, kind, gain):
    with pytest.raises(InputError, match="divide by 32768"):
        detector.stream().push(to_pcm16(gain * twice).astype(kind))


def test_a_word_that_ends_with_the_audio_is_detected(detector, say):
    word = say("Акылай")
    [whole] = detector.detect([word])
    cut = word[: round(whole.time_s * 16000) - 320]
    stream = detector.stream()
    assert stream.push(cut).detections == ()
    [found] = stream.finish().detections
    assert [each.time_s for each in detector.detect(np.array_split(cut, 7))] == [found.time_s]


def test_the_two_starters_are_one_model():
    assert Detector.load().card == replace(Detector.load(STARTER).card, precision="int8")


def test_a_stream_can_have_its_own_threshold(detector, twice):
    assert detector.stream(threshold=1.0).push(twice).detections == ()


@pytest.mark.parametrize("bad", [np.full(700, np.nan), np.zeros((700, 2)), np.zeros(700, np.int32), bytes(8)])
def test_a_refused_chunk_moves_no_stream(detector, twice, bad):
    streams = [detector.stream(), detector.stream()]
    with pytest.raises(InputError):
        detector.push_many(streams, [twice[:5000], bad])
    np.testing.assert_array_equal(streams[0].push(twice).posteriors, detector.posteriors(twice))


def test_a_stream_cannot_be_in_a_batch_twice(detector):
    with pytest.raises(ValueError, match="different"):
        detector.push_many([detector.stream()] * 2, [np.zeros(640)] * 2)


@pytest.mark.parametrize("length", [0, 10, 500_000])
def test_a_damaged_file_is_refused_by_name(tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(STARTER.read_bytes()[:length])
    with pytest.raises(InputError, match=r"cut\.onnx.*damaged"):
        Detector.load(tmp_path / "cut.onnx")


def test_a_foreign_or_newer_model_is_refused(detector):
    onnx = need_module("onnx")
    model = onnx.load(STARTER)
    onnx.helper.set_model_props(model, {})
    with pytest.raises(InputError, match="no model card"):
        Detector(model.SerializeToString())
    onnx.helper.set_model_props(model, {"kws": replace(detector.card, format_version=99).to_json()})
    with pytest.raises(InputError, match="format 99"):
        Detector(model.SerializeToString())


def test_the_card_survives_json(detector):
    assert ModelCard.from_json(detector.card.to_json()) == detector.card


def test_what_the_site_imports_does_not_load_torch():
    modules = "kws, kws.cli, kws.training.readiness, kws.progress, kws.training.synthesis"
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert not {"torch", "onnx", "django", "transformers"} & set(loaded.split())


def test_one_column_of_frames_is_mono():
    detector, samples = Detector.load(), np.random.default_rng(0).normal(0, 0.1, 6400)
    assert (detector.posteriors(samples[:, None]) == detector.posteriors(samples)).all()


def test_int16_and_float_streams_can_share_a_batch(detector, twice):
    pcm = to_pcm16(twice)
    for update in detector.push_many([detector.stream(), detector.stream()], [pcm, to_float(pcm)]):
        np.testing.assert_allclose(update.posteriors, detector.posteriors(pcm), atol=1e-5)
