"""Each target parses a mutated input and checks what must hold of any result. Its only way out is its refusal."""

import io
import math
import zipfile

import numpy as np
import openpyxl
from django.core.exceptions import ValidationError

from kws.audio import Resampler, size_of
from kws.errors import InputError
from kws.formats import kaldi, read_dataset
from webapp.campaigns.prompt_files import read_prompts
from webapp.corpus import withdrawal_list
from webapp.live import protocol

KALDI = {
    "wav.scp": "r1 audio/a.wav\nr2 audio/b.wav\n",
    "segments": "u1 r1 0.5 1.25\nu2 r2 0 -1\n",
    "text": "u1 Акылай\nu2 чай ич\n",
    "utt2spk": "u1 s1\nu2 s2\n",
    "utt2source": "u1 positive\n",
}
LABELS = {
    "voice/validated.tsv": 'client_id\tpath\tsentence\tage\na\t1.mp3\t"Акылай", кел\ttwenties\n',
    "made/manifest.jsonl": '{"id": "a", "recording": {"id": "r", "path": "a.wav"}, "speaker": "s", "text": "Акылай", '
    '"source": "positive", "end_s": 1.5, "words": [{"text": "Акылай", "start_s": 0.5, "end_s": 1}]}\n',
    "timed/a.ctm": "a 1 0.5 0.25 эй\na 1 0.75 0.5 Акылай 0.9\n",
    "timed/b.TextGrid": '"ooTextFile" "TextGrid" 0 2 <exists> 1 "IntervalTier" "words" 0 2 2 0 1 "" 1 2 "Акылай"\n',
    "speaker-splits.tsv": "speaker\tsplit\na\ttest\ns\ttrain\n",
}
PROMPTS = 'Весна\n\ntext;kind\nАлтынай;confusable\n"Мага чай, сураныч";sentence\nкалай;\n'
KEY = "0123456789abcdef" * 2
WITHDRAWALS = (
    f"# title\nspeaker {KEY}\nclip {KEY} {KEY}\nunpublished {KEY} 2027-01-02T03:04:05.000006+0000\n"
    f"removed {KEY[:12]} {KEY[:12]}-{KEY[:12]} 2027-01-02\nrelease akylay 1\n"
)


def workbook_parts():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in PROMPTS.splitlines():
        book.active.append(line.split(";"))
    book.save(file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist() if "theme" not in name}


WORKBOOK = workbook_parts()


def frames(mutate, rng, folder):
    text, audio = b'{"type": "start", "rate": 44100, "preview": ""}', bytes(range(256)) * 10
    if rng.random() < 0.6:
        text = mutate(text)
    start = protocol.parse_start(text.decode(errors="replace"))
    assert 8000 <= start.rate_hz <= 192_000
    samples = Resampler(start.rate_hz).push(protocol.parse_audio(mutate(audio)))
    assert np.isfinite(samples).all()
    assert len(samples) <= protocol.MAX_MESSAGE_BYTES + 1000


def kaldi_tables(mutate, rng, folder):
    chosen = rng.choice(list(KALDI))
    for name, table in KALDI.items():
        (folder / name).write_bytes(mutate(table.encode()) if name == chosen else table.encode())
    for segment in kaldi.read(folder, lambda notice: None):
        assert segment.speaker
        assert size_of(segment.recording.path) >= 0
        assert 0 <= segment.start_s < (segment.end_s or 1e300) < math.inf


def labels(mutate, rng, folder):
    chosen = rng.choice(list(LABELS))
    for name, text in (LABELS | dict.fromkeys(["voice/clips/1.mp3", "timed/a.wav", "timed/b.wav"], "")).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(mutate(text.encode()) if name == chosen else text.encode())
    for segment in read_dataset(folder, word="Акылай", notify=str):
        assert segment.speaker
        assert 0 <= segment.start_s < (segment.end_s or 1e300) < math.inf
        assert all(0 <= start_s < end_s < math.inf for start_s, end_s in segment.timed_spans_s("Акылай"))


def prompts(mutate, rng, folder):
    if rng.random() < 0.25:
        file, chosen = io.BytesIO(), rng.choice([name for name in WORKBOOK if name.startswith("xl/")])
        with zipfile.ZipFile(file, "w") as archive:
            for name, part in WORKBOOK.items():
                archive.writestr(name, mutate(part) if name == chosen else part)
        rows = read_prompts(file.getvalue(), "a.xlsx")
    else:
        rows = read_prompts(
            mutate(PROMPTS.encode(rng.choice(["utf-8", "utf-16", "cp1251"]))), rng.choice(["a.csv", "a.txt"])
        )
    assert rows
    assert all(0 < len(row.text.encode()) <= 4 * 120 and "\0" not in row.text for row in rows)


def withdrawals(mutate, rng, folder):
    (folder / "list").write_bytes(mutate(WITHDRAWALS.encode()))
    found = withdrawal_list.read([folder / "list"])
    assert all(len(key) == 32 for key in found.speakers)
    assert all(len(alias) <= 12 and len(clip) <= 50 and "\0" not in alias + clip for alias, clip, _ in found.removals)


TARGETS = {
    "frames": (frames, protocol.Closing),
    "kaldi": (kaldi_tables, InputError),
    "labels": (labels, InputError),
    "prompts": (prompts, ValidationError),
    "withdrawals": (withdrawals, InputError),
}
