import pytest

from kws.cli import main
from kws.errors import InputError
from kws.formats import read_dataset
from kws.manifest import Manifest
from tests.kws.corpora import LONG, folder_of

KALDI = {
    "wav.scp": "r r.wav\n",
    "r.wav": LONG,
    "segments": "u1 r 1 2\nu2 r 10 12\n",
    "text": "u1 чай\nu2 Эй, Акылай кел\n",
    "utt2spk": "u1 s\nu2 s\n",
}
WORDS = [
    (1, 1.5, "чай"),
    (1.5, 10, ""),
    (10, 10.25, "эй"),
    (10.25, 11, "акылай"),
    (11, 11.25, "sp"),
    (11.25, 12, "кел"),
]


def textgrid(*, short=False, tier="words"):
    rows = [("File type", '"ooTextFile"'), ("Object class", '"TextGrid"'), ("xmin", 0), ("xmax", 16)]
    rows += [("", "<exists>"), ("size", 3)]
    for number, (name, items) in enumerate([("phones", [(0, 16, 'a ""1""')]), ("bells", [(3, "x")]), (tier, WORDS)], 1):
        kind = "IntervalTier" if len(items[0]) == 3 else "TextTier"
        rows += [(f"item [{number}]:\n class", f'"{kind}"'), ("name", f'"{name}"'), ("xmin", 0), ("xmax", 16)]
        rows.append(("intervals: size", len(items)))
        for index, (*times, text) in enumerate(items, 1):
            rows += [*((f"intervals [{index}]:\n x", time) for time in times), ("text", f'"{text}"')]
    return "".join(f"{value}\n" if short or not key else f"{key} = {value} \n" for key, value in rows)


@pytest.mark.parametrize(
    "times",
    [
        {"ctm": "r 1 1 0.5 чай\nr 1 10 0.25 эй\nr 1 10.25 0.75 АКЫЛАЙ 0.9\n"},
        {"align.ctm": ";; by utterance\r\nu2 A 0.25 0.75 акылай\r\nu2\tA\t0\t0.25\tэй\r\n"},
        {"r.TextGrid": textgrid().encode("utf-16")},
        {"aligned/s/r.textgrid": textgrid(short=True, tier="s - words")},
    ],
)
def test_the_word_is_placed_in_its_sentence(tmp_path, times):
    other, sentence = read_dataset(folder_of(tmp_path, KALDI | times), word="Акылай")
    assert (other.timed_spans_s("Акылай"), sentence.timed_spans_s("Акылай")) == ([], [(10.25, 11)])
    assert sentence.timed_spans_s("эй Акылай") == [(10, 11)]


def test_a_plain_recording_with_a_textgrid_is_labelled_by_it(tmp_path):
    manifest = read_dataset(folder_of(tmp_path, {"anna/r.wav": LONG, "anna/r.TextGrid": textgrid()}), word="Акылай")
    assert [(s.speaker, s.source, s.text, s.start_s, s.end_s) for s in manifest] == [
        ("anna", "base_neg", "чай", 1, 1.5),
        ("anna", "positive", "эй акылай кел", 10, 12),
    ]


@pytest.mark.parametrize("to", ["kaldi", "webdataset", "manifest"])
def test_word_times_survive_writing(tmp_path, to):
    source, out = folder_of(tmp_path / "in", KALDI | {"r.TextGrid": textgrid()}), tmp_path / "out"
    if to == "manifest":
        out.mkdir()
        read_dataset(source).write(out / "manifest.jsonl")
        assert Manifest.read(out / "manifest.jsonl").segments[0].words[0].text == "чай"
    else:
        assert main(["convert", str(source), "--to", to, "--out", str(out)]) == 0
    assert [s.timed_spans_s("Акылай") for s in read_dataset(out)] == [[], [(10.25, 11)]]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ({"a.ctm": "r 1 0,5 1 чай\n"}, "a.ctm, line 1: expected"),
        ({"r.TextGrid": textgrid()[:-40]}, "damaged"),
        ({"r.TextGrid": textgrid(tier="Mary")}, "has the tiers phones, Mary"),
    ],
)
def test_faulty_word_times_are_refused_with_their_cause(tmp_path, times, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(folder_of(tmp_path, KALDI | times))
