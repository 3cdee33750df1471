import json

import pytest

from kws.errors import InputError
from kws.manifest import Manifest, Recording, Segment, Source, Split

LINE = {"id": "a", "recording": {"id": "r", "path": "x/a.wav"}, "speaker": "7", "source": "positive", "text": "Акылай"}


def read(tmp_path, text):
    (tmp_path / "manifest.jsonl").write_text(text, encoding="utf-8", newline="")
    return Manifest.read(tmp_path / "manifest.jsonl").segments


def test_a_line_reads_the_same_as_other_tools_write_it(tmp_path):
    loose = LINE | {"speaker": 7, "source": "Positive", "split": "TEST", "end_s": None, "gender": None}
    loose["recording"] = {"id": "r", "path": "x\\a.wav"}
    expected = Segment("a", Recording("r", tmp_path / "x/a.wav"), "7", Source.POSITIVE, "Акылай", split=Split.TEST)
    assert read(tmp_path, f"\ufeff\r\n{json.dumps(loose)}\r\n\r\n") == (expected,)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{'id': 'a'}", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ({"audio_filepath": "a.wav", "text": "x"}, 'needs "id", "recording", "speaker", "source"'),
        (LINE | {"start": 1}, 'unknown field "start"'),
        (LINE | {"recording": "a.wav"}, '"recording" must be an object'),
        (LINE | {"source": "negative"}, "must be one of positive, confusable"),
        (LINE | {"start_s": "1,5"}, '"start_s" must be a number'),
        (LINE | {"end_s": float("nan")}, '"end_s" must be a number'),
        (LINE | {"end_s": 0}, "from 0 to 0 s"),
        (LINE | {"text": ["x"]}, '"text" must be text'),
        (LINE | {"words": [{"text": "x"}]}, 'needs "start_s", "end_s"'),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(tmp_path, f"{json.dumps(LINE)}\n{line if isinstance(line, str) else json.dumps(line)}\n")
