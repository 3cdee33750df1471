import json

import numpy as np
import pytest

from kws.cli import main
from kws.evaluation import localisation
from kws.evaluation.localisation import Sighting, Utterance, sight
from kws.evaluation.ranking import Confusion, Ranking
from kws.evaluation.suite import run_tasks
from kws.manifest import Manifest, Segment, Source, TimedWord
from kws.reports.evaluation import caveats, figures
from tests.kws.evaluation.drawn import Loudness, recording
from tests.needs import need_module
from tests.speech import spoken


@pytest.mark.parametrize("seed", range(10))
def test_the_measures_agree_with_scikit_learn_also_on_ties(seed):
    metrics, rng = need_module("sklearn.metrics"), np.random.default_rng(seed)
    present = rng.random(200) < 0.3
    scores = (rng.normal(size=200) + present).round(seed % 3)
    ranking, confusion = Ranking(present, scores), Confusion.of(present, scores > 0.5)
    assert ranking.roc_auc == pytest.approx(metrics.roc_auc_score(present, scores))
    assert ranking.pr_auc == pytest.approx(metrics.average_precision_score(present, scores))
    expected = metrics.precision_recall_fscore_support(present, scores > 0.5, average="binary")[:3]
    assert (confusion.precision, confusion.recall, confusion.f1) == pytest.approx(expected)
    assert metrics.confusion_matrix(present, scores > 0.5)[0, 1] == confusion.false_positives


def test_spotting_on_a_worked_example():
    ranking = Ranking([1, 1, 0, 1, 0, 0, 1, 0], [8, 7, 6, 5, 4, 3, 2, 1])
    assert (ranking.precision_at(ranking.positives), ranking.precision_at(10)) == (3 / 4, 4 / 8)
    assert ranking.equal_error_rate == 1 / 4  # after the fourth: one of four missed, one of four false
    assert ranking.recall_at(0.01) == 2 / 4
    assert Ranking([1, 0, 1, 0], [1, 1, 1, 1]).precision_at(1) == 1 / 2


def test_localisation_on_a_worked_example():
    cases = [
        Utterance(Sighting(0.1, 1), []),  # absent, not found
        Utterance(Sighting(0.9, 1), []),  # absent, found
        Utterance(Sighting(0.1, 1), [(1, 2)]),  # not found, though the oracle places it
        Utterance(Sighting(0.9, 5), [(1, 2), (5, 6)]),
        Utterance(Sighting(0.9, 2), [(1, 2)]),  # the end is not inside
    ]
    assert localisation.actual(cases, 0.5) == Confusion(
        true_positives=1, false_positives=2, false_negatives=1, true_negatives=1
    )
    assert localisation.oracle(cases) == (2, 3)
    assert sight(np.array([0] * 10 + [0.6, 0.9, 0.2], np.float32), 0.1).time_s == 0.8


def run(*segments):
    return run_tasks(Loudness(), Manifest.of(segments), lambda fraction: None, word="word")


@pytest.mark.parametrize(
    ("text", "start_s", "end_s"), [("say word now", 0, None), ("say word now", 1, 3), ("word", 0, None), ("word", 0, 4)]
)
def test_localisation_and_delay_are_not_measurable_without_word_times(tmp_path, text, start_s, end_s):
    results = run(Segment("a", recording(tmp_path / "a.wav", 4, {2: 0.9}), "a", Source.POSITIVE, text, start_s, end_s))
    assert figures(results) == {}
    assert caveats(results)[0].startswith("Localisation is not measurable")


def test_word_times_place_the_word_in_each_sentence_of_a_recording(tmp_path):
    talk = recording(tmp_path / "talk.wav", 30, {3.05: 0.9, 15.05: 0.8, 26.05: 0.7})

    def sentence(start_s):
        words = (TimedWord("say", start_s, start_s + 1), TimedWord("word", start_s + 1, start_s + 2))
        return Segment(f"s{start_s}", talk, "a", Source.POSITIVE, "say word now", start_s, start_s + 6, words=words)

    untimed = Segment("u", talk, "a", Source.POSITIVE, "say word now", 24, 28)
    results = run(sentence(1), sentence(10), untimed)
    assert (results.placed, results.localisation) == ((1, 2), Confusion(1, 1, 0, 0))
    assert results.delays_s == pytest.approx([0.1])
    assert [each.verdict for each in results.outcomes] == ["hit", "miss", "hit"]
    assert caveats(results)[0].startswith("Localisation leaves out 1 of the 3")


def test_a_segment_of_the_word_alone_gives_its_times(tmp_path):
    take = Segment("a", recording(tmp_path / "a.wav", 4, {2.05: 0.9}), "a", Source.POSITIVE, "Word!", 1.4, 2)
    assert (figures(run(take))["localisation"]["f1"], caveats(run(take))) == (1, [])


def test_evaluate_gives_four_tasks_and_spot_ranks_the_word_first(tmp_path, capsys):
    for number, text in enumerate(["салам", "Акылай", "жок", "Акылай"]):
        (tmp_path / "set" / text).mkdir(parents=True, exist_ok=True)
        (tmp_path / f"set/{text}/s{number}_nohash_0.wav").write_bytes(spoken(text, seed=number))
    (tmp_path / "radio.wav").write_bytes(spoken("Бүгүн күн жылуу", "Саат канча"))
    audio = ["--data", str(tmp_path / "set"), "--speech", str(tmp_path / "radio.wav")]
    assert main(["evaluate", *audio, "--json", "--report", str(tmp_path / "r.html")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["detection"]["true_positives"], result["detection"]["true_negatives"]) == (2, 2)
    assert result["spotting"] == {"precision_at_10": 0.5, "precision_at_n": 1, "equal_error_rate": 0}
    assert result["operating_points"][-1]["false_alarms"] == 0
    assert "localisation" not in result  # whole files have no word times
    assert result["notes"][0].startswith("Localisation is not measurable")
    assert (tmp_path / "r.html").read_text().count("<svg") == 3
    assert main(["evaluate", *audio]) == 0
    assert "equal error rate" in capsys.readouterr().out
    assert main(["spot", str(tmp_path / "set"), "--json"]) == 0
    printed = capsys.readouterr()
    ranked = json.loads(printed.out)
    assert "2 of 4 labelled recordings hold the word: P@10 0.500, P@N 1.000, equal error rate 0.000." in printed.err
    assert [row["holds_word"] for row in ranked] == [True, True, False, False]
    assert ["Акылай" in row["file"] for row in ranked] == [True, True, False, False]
    assert 0.6 < ranked[0]["time_s"] < 1.3
