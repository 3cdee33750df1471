import csv
import io

import pytest

from kws.errors import InputError
from kws.formats import read_dataset
from tests.kws.corpora import LONG, SHORT, folder_of

HEADER = ["client_id", "path", "sentence", "age", "gender"]
ROWS = [["a", "1.mp3", "Акылай, кел", "twenties", "female"], ["b", "2.mp3", '"Жок" деди; ал', "", ""]]


def saved(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def plain(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "table",
    [
        plain([HEADER, *ROWS]),
        saved([HEADER, *ROWS], delimiter="\t"),
        saved([HEADER, *ROWS], delimiter="\t", quoting=csv.QUOTE_ALL),
        saved([HEADER, *ROWS], delimiter=";"),
        saved([["Kyrgyz"], [], ["Client ID", *map(str.upper, HEADER[1:])], ROWS[0], [""] * 5, ROWS[1]]),
        plain([HEADER, ROWS[0]]) + "\ufeff" + plain([HEADER, ROWS[1][:3]]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, table):
    manifest = read_dataset(folder_of(tmp_path, {"validated.tsv": table, "clips/1.mp3": ""}), word="акылай")
    assert [(s.speaker, s.id, s.text, s.source, s.gender) for s in manifest] == [
        ("a", "1.mp3", "Акылай, кел", "positive", "female"),
        ("b", "2.mp3", '"Жок" деди; ал', "podcast", ""),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (plain([HEADER, ["a", "1.mp3"]]), "line 2: it has 2 cells"),
        ("client_id,path,sentence\na,1.mp3,Кел, Акылай\n", "line 2: it has 4 cells"),
        ('client_id,path,sentence\na,1.mp3,"Кел\nb,2.mp3,Акылай\n', "line 2: its quotes"),
        (plain([HEADER, *ROWS]).encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_table_that_would_lose_words_is_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(folder_of(tmp_path, {"validated.tsv": table, "clips/1.mp3": ""}))


def test_a_speaker_in_two_tables_is_held_out_and_named(tmp_path):
    tables = {"train.tsv": plain([HEADER, *ROWS]), "dev.tsv": plain([HEADER, ["a", "3.mp3", "Ооба"]])}
    notices = []
    manifest = read_dataset(folder_of(tmp_path, tables | {"clips/1.mp3": ""}), notify=notices.append)
    assert {(s.speaker, s.split) for s in manifest} == {("a", "validation"), ("b", "train")}
    assert list(map(str, notices)) == ["a: this speaker is in several splits, so all of their clips go to validation."]


def test_spontaneous_speech_has_its_speakers_and_text(tmp_path):
    rows = [
        ["client_id", "audio_id", "audio_file", "duration_ms", "prompt", "transcription", "gender", "split"],
        ["a", "1", "ss-ky-1.mp3", "9000", "Атыңыз ким?", "Менин атым Акылай", "female_feminine", "test"],
        ["b", "2", "ss-ky-2.mp3", "9000", "Акылай ким?", "Билбейм", "", "unassigned"],
    ]
    files = {"ss-corpus-ky.tsv": plain(rows), "ss-reported-audios-ky.tsv": "", "audios/ss-ky-1.mp3": ""}
    assert [
        (s.speaker, s.recording.path, s.source, s.split)
        for s in read_dataset(folder_of(tmp_path, files), word="Акылай")
    ] == [
        ("a", tmp_path / "audios/ss-ky-1.mp3", "positive", "test"),
        ("b", tmp_path / "audios/ss-ky-2.mp3", "podcast", None),
    ]


def test_a_short_answer_that_nobody_has_transcribed_is_set_aside(tmp_path):
    table = plain([["client_id", "audio_file", "transcription"], ["a", "1.mp3", ""], ["a", "2.mp3", ""]])
    files, notices = {"ss-corpus-ky.tsv": table, "audios/1.mp3": SHORT, "audios/2.mp3": LONG}, []
    assert [s.id for s in read_dataset(folder_of(tmp_path, files), notify=notices.append)] == ["2.mp3"]
    assert str(notices[0]) == "Left out 1.mp3: it may be the wake word, and has no transcript."


def test_a_line_break_that_a_spreadsheet_quoted_starts_no_row(tmp_path):
    table = saved([HEADER, ["a", "1.mp3", "Кел,\nАкылай", "twenties", "female"]], delimiter="\t")
    [segment] = read_dataset(folder_of(tmp_path, {"validated.tsv": table, "clips/1.mp3": ""}), word="Акылай")
    assert (segment.source, segment.gender) == ("positive", "female")
