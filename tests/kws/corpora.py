"""A small data set with every kind of segment, and what must survive writing it in another format."""

import numpy as np

from kws.audio import encode_wav, read_audio, to_pcm16
from kws.manifest import Manifest, Recording, Segment, Source, Split
from tests.sounds import take

SPLITS = [Split.TRAIN] * 4 + [Split.VALIDATION, Split.TEST]
SHORT, LONG = encode_wav(take()), encode_wav(take(1, after_s=15))


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def small_corpus(folder):
    folder.mkdir()

    def recording(name, samples):
        (folder / f"{name}.wav").write_bytes(encode_wav(samples))
        return Recording(f"{name}.v1", folder / f"{name}.wav")

    segments = []
    for number, split in enumerate(SPLITS):
        speaker = f"s{number}"
        for index, (text, source) in enumerate([("Акылай", Source.POSITIVE), ("чай", Source.CONFUSABLE)]):
            own = recording(f"{speaker}-{index}", take(10 * number + index))
            segments.append(Segment(f"{speaker}-{index}", own, speaker, source, text, 0.5, 1.1, split))
    talk = recording("talk", np.concatenate([take(100), take(101, seconds=1.5)]))
    segments += [
        Segment("s0-talk-a", talk, "s0", Source.BASE_NEG, "=жок", 0.5, 1.125, Split.TRAIN),
        Segment("s1-talk-b", talk, "s1", Source.BASE_NEG, 'бир, "эки" үч', 2.1, 3.6, Split.TRAIN),
        Segment("radio", recording("radio", take(102, seconds=4)), "radio", Source.PODCAST, "", 0, 5, Split.TRAIN),
        Segment("fan", recording("fan", take(103)), "fan", Source.NOISE, "", 0, 1.6, Split.TRAIN),
    ]
    Manifest.of(segments).write(folder / "manifest.jsonl")
    return Manifest.of(segments)


def essence(manifest):
    return sorted(
        (s.speaker, s.split, s.source, s.text, s.start_s, s.end_s, to_pcm16(read_audio(s.recording.path)).tobytes())
        for s in manifest
    )
