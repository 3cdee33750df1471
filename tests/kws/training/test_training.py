# ruff: noqa: E402
import copy
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from tests.needs import need_module

torch = need_module("torch")

from kws import Detector
from kws.audio import encode_wav, read_audio
from kws.errors import InputError
from kws.evaluation.scoring import score
from kws.manifest import Manifest, Recording, Segment, Source, Split, TimedWord
from kws.training.data.audio_cache import AudioCache, Span
from kws.training.data.augment import Haste
from kws.training.data.batches import BatchSampler
from kws.training.data.corpus import load_corpus
from kws.training.data.snippets import cut_snippets
from kws.training.export.quantise import quantise
from kws.training.fitting import loop, scanning
from kws.training.fitting.validation import Validator
from kws.training.networks.network import new_network
from kws.training.pipeline import train
from kws.training.settings import Settings
from kws.training.synthesis import synthesise


def joined(manifest):
    return np.concatenate([read_audio(segment.recording.path) for segment in manifest])


def assert_ignores_chunks_and_company(detector, samples):
    streams, chunks = [detector.stream(), detector.stream()], np.array_split(samples, 99)
    batched = [detector.push_many(streams, [chunk, np.sign(chunk)])[0].posteriors for chunk in chunks]
    np.testing.assert_allclose(np.concatenate(batched), detector.posteriors(samples), atol=1e-5)


def test_a_model_tells_the_word_from_other_speech_in_unseen_voices(spoken, trained):
    scores = score(Detector.load(trained[0]), spoken[1].select(split=Split.TEST))
    phrases = [trial.score for trial in scores.negatives if trial.condition == Source.BASE_NEG]
    words = [trial.score for trial in scores.positives]
    assert min(words) > 2 * max(phrases)
    assert np.mean(words) > 0.5 > max(phrases)


def test_the_card_in_the_file_says_what_was_trained_on(spoken, trained):
    path, card, _ = trained
    assert Detector.load(path).card == card
    assert (card.word, card.started_from, card.calibrated, card.origins) == ("banana", "trunk", False, ("espeak",))
    assert (card.real_speakers, card.synthetic_voices) == (0, len(spoken[1].select(Source.POSITIVE, split=Split.TRAIN)))
    assert card.validation.positives == len(spoken[1].select(Source.POSITIVE, split=Split.VALIDATION))
    assert card.validation.false_alarms_per_hour is None
    assert card.background_hours == 0 < card.synthetic_background_hours


def test_progress_runs_from_0_to_1_without_going_back(trained):
    fractions = [progress.fraction for progress in trained[2]]
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert fractions == sorted(fractions)


def test_a_long_job_is_the_mean_of_short_runs_from_one_start(spoken, tmp_path):
    corpus = load_corpus(Manifest(spoken[1].segments[:12]), AudioCache(tmp_path / "cache"), print)
    validator, reports = Validator(load_corpus(Manifest(()), corpus.cache, print), np.random.default_rng(0)), []
    network, card = new_network("distilled"), replace(Detector.load().card, steps=7)
    start, runs = copy.deepcopy(network.state_dict()), []

    def run(network, *args, **kwargs):
        torch.testing.assert_close(network.state_dict(), start)
        runs.append(network)
        return real_run(network, *args, **kwargs)

    real_run, recipe = loop._run, loop.Recipe(trunk_rate=1e-3, head_rate=1e-3, run_steps=3)
    with mock.patch.object(loop, "_run", run):
        steps = loop.fit(
            network,
            recipe,
            corpus=corpus,
            validator=validator,
            card=card,
            rng=np.random.default_rng(0),
            report=reports.append,
        )

    first, second = (torch.nn.utils.parameters_to_vector(each.parameters()) for each in runs)
    assert not torch.equal(first, second)
    torch.testing.assert_close(torch.nn.utils.parameters_to_vector(network.parameters()), (first + second) / 2)
    fractions = [progress.fraction for progress in reports]
    assert (steps, fractions[-1], fractions) == (7, 1, sorted(fractions))


def test_one_speaker_can_retrain_the_starter_without_its_forgetting(tmp_path, monkeypatch):
    monkeypatch.setattr("kws.training.synthesis.clips._VARIED_SHARE", 0)  # Kyrgyz takes, without foreign accents
    clips = synthesise(
        word="Акылай", confusables=[], language="ky", out=tmp_path, positives=12, engines=["espeak"], report=print
    )
    own = clips.select(Source.POSITIVE).segments[:3] + clips.select(Source.BASE_NEG).segments[:3]
    mine = Manifest.of(replace(segment, speaker="me", split=Split.TRAIN) for segment in own)
    (tmp_path / "test.wav").write_text("Not audio: decoding the test split would fail.")
    untouched = Segment("test", Recording("test", tmp_path / "test.wav"), "you", Source.POSITIVE, "Акылай")
    manifest = mine + Manifest.of([replace(untouched, split=Split.TEST)])

    card = train(manifest, Settings("Акылай", steps=20, synthesise=False), tmp_path / "model.onnx", print)

    assert (card.started_from, card.calibrated, card.validation) == ("starter", False, None)
    point = score(Detector.load(tmp_path / "model.onnx"), clips).at(card.threshold)
    assert (point.miss_rate.value, point.fired[Source.BASE_NEG].count) == (0, 0)


def test_too_little_data_a_leak_and_a_foreign_trunk_are_refused(spoken, tmp_path):
    manifest, out = spoken[1], tmp_path / "model.onnx"
    with pytest.raises(InputError, match="at least 3 clips of «banana»"):
        train(Manifest(manifest.segments[:3]), Settings("banana", synthesise=False), out, print)
    leak = replace(manifest.select(split=Split.TRAIN).segments[0], speaker="another", split=Split.TEST)
    with pytest.raises(InputError, match="same audio"):
        train(manifest + Manifest.of([leak]), Settings("banana"), out, print)
    with pytest.raises(InputError, match="not a trunk"):
        train(manifest, Settings("banana", trunk=spoken[0] / "manifest.jsonl"), out, print)
    assert not out.exists()


def test_real_speech_is_not_trained_on_while_only_synthetic_voices_say_the_word(spoken, tmp_path):
    (tmp_path / "talk.wav").write_text("Not audio: decoding it would fail.")
    talk = Segment("talk", Recording("talk", tmp_path / "talk.wav"), "talk", Source.PODCAST, split=Split.TRAIN)
    reports = []
    card = train(spoken[1] + Manifest.of([talk]), Settings("banana", steps=2), tmp_path / "a.onnx", reports.append)
    assert card.background_hours == 0
    assert any("real speech only sets the threshold" in progress.note for progress in reports)


def test_a_sentence_is_a_positive_where_word_times_place_the_word(spoken, tmp_path):
    take = spoken[1].select(Source.POSITIVE).segments[0]
    words = (TimedWord("a", 0.0, 0.2), TimedWord("banana", 0.2, 0.5))
    sentence = replace(take, text="a banana", start_s=0.0, end_s=None, words=words)
    (clip,) = load_corpus(Manifest.of([sentence]), AudioCache(tmp_path / "cache"), print, word="banana").positives
    assert (clip.span.start + clip.start, clip.end - clip.start) == (3200, 4800)


def test_background_is_trained_on_and_the_card_survives_quantising(spoken, tmp_path):
    talk = joined(spoken[1].select(Source.BASE_NEG))
    (tmp_path / "talk.wav").write_bytes(encode_wav(talk))
    background = Segment("talk", Recording("talk", tmp_path / "talk.wav"), "talk", Source.PODCAST, split=Split.TRAIN)
    settings = Settings("banana", steps=5)
    people = Manifest.of(replace(each, recording=replace(each.recording, synthetic=False)) for each in spoken[1])
    card = train(people + Manifest.of([background]), settings, tmp_path / "float.onnx", print)
    quantise(tmp_path / "float.onnx", Manifest(spoken[1].segments[:6]), tmp_path / "int8.onnx")
    assert card.background_hours == pytest.approx(len(talk) / 16000 / 3600, abs=1e-3)
    assert Detector.load(tmp_path / "int8.onnx").card == replace(card, precision="int8")
    assert (tmp_path / "int8.onnx").stat().st_size < 0.6 * (tmp_path / "float.onnx").stat().st_size


def test_the_small_network_learns_and_streams_as_int8_in_under_300_kb(spoken, tmp_path):
    train(spoken[1], Settings("banana", steps=60, network="bc-resnet"), tmp_path / "float.onnx", print)
    some = Manifest(spoken[1].segments[:12])
    quantise(tmp_path / "float.onnx", some, tmp_path / "int8.onnx")
    for path in (tmp_path / "float.onnx", tmp_path / "int8.onnx"):
        scores = score(Detector.load(path), spoken[1].select(split=Split.TEST))
        phrases = [trial.score for trial in scores.negatives if trial.condition == Source.BASE_NEG]
        assert np.median([trial.score for trial in scores.positives]) > 0.15 + np.median(phrases)
        assert path.stat().st_size < 300_000
        assert_ignores_chunks_and_company(Detector.load(path), joined(some))


def test_int8_follows_float_whatever_the_chunks_and_the_company(spoken, trained, tmp_path):
    some = Manifest(spoken[1].segments[:12])
    quantise(trained[0], some, tmp_path / "int8.onnx")
    int8 = Detector.load(tmp_path / "int8.onnx")
    samples = joined(some)
    alone = int8.posteriors(samples)
    assert np.abs(alone - Detector.load(trained[0]).posteriors(samples)).mean() < 0.01 < alone.mean()
    assert_ignores_chunks_and_company(int8, samples)


def test_quantising_does_not_overwrite_the_float_model(spoken, trained):
    with pytest.raises(InputError, match="another name"):
        quantise(trained[0], spoken[1], trained[0])


def test_a_batch_has_three_negatives_to_a_positive_and_judges_each_word_at_its_end(spoken, tmp_path):
    corpus = load_corpus(spoken[1], AudioCache(tmp_path / "cache"), print)
    batch = BatchSampler(corpus, 10, np.random.default_rng(0)).batch()
    assert torch.isfinite(batch.features).all()
    assert len(batch.is_positive) == 4 * batch.is_positive.sum()
    loudness = batch.features.view(*batch.judged.shape, -1).mean(dim=2)[batch.is_positive]
    ends = batch.judged[batch.is_positive].int().argmax(dim=1) + 2
    assert len(set(ends.tolist())) > 3
    falls = [
        row[end - 6 : end - 1].mean() > row[end + 1 : end + 4].mean() for row, end in zip(loudness, ends, strict=True)
    ]
    assert sum(falls) >= 9


def test_mining_finds_the_stretch_that_tempts_the_model(spoken, trained, tmp_path):
    word = read_audio(spoken[1].select(Source.POSITIVE).segments[0].recording.path)
    cache = AudioCache(tmp_path / "cache")
    cache.append([np.zeros(70 * 16000, np.float32), word, np.zeros(5 * 16000, np.float32)])
    pieces = scanning.sample([Span(0, len(cache))], duration_s=100, rng=np.random.default_rng(0))
    (found,) = scanning.hardest(Detector.load(trained[0]), cache, pieces, 1)
    assert np.sum(cache.read(found) ** 2) > 0.9 * np.sum(word**2)


def test_unbroken_sound_is_cut_into_snippets_of_a_word_or_two():
    rng = np.random.default_rng(0)
    calls = cut_snippets(rng.normal(0, 0.1, 20 * 16000).astype(np.float32), rng)
    is_sound = np.abs(calls).reshape(-1, 160).max(axis=1) > 0
    lengths_s = np.diff(np.flatnonzero(np.diff(is_sound))) / 100
    sounds_s, pauses_s = lengths_s[::2], lengths_s[1::2]
    assert len(sounds_s) > 12
    assert 0.3 < sounds_s.min() < sounds_s.max() < 1.2
    assert pauses_s.min() >= 0.2


def test_haste_shortens_its_stretch_and_leaves_the_rest_alone():
    haste = Haste(*torch.tensor([[1.0, 100, 200, 2.0]]).split(1, dim=1))
    assert haste.apply(torch.tensor([[50.0, 100, 125, 150, 250]])).tolist() == [[50, 100, 150, 200, 300]]


def test_the_same_seed_gives_the_same_file(spoken, tmp_path):
    def model(seed):
        train(spoken[1].select(split=Split.TRAIN), Settings("banana", steps=2, seed=seed), tmp_path / "a.onnx", print)
        return (tmp_path / "a.onnx").read_bytes()

    assert model(seed=1) == model(seed=1)
