"""Makes a candidate for the gate: trains it, quantises it and lets it hear the held-out audio."""

import tempfile
from pathlib import Path

from kws.evaluation.gate import Candidate
from kws.manifest import Manifest, Split
from kws.progress import Report, portion
from kws.training.export.quantise import quantise
from kws.training.judging import hear
from kws.training.pipeline import train
from kws.training.settings import Settings


def train_and_judge(*, manifest: Manifest, settings: Settings, rival: bytes | None, report: Report) -> Candidate:
    """The INT8 copy is judged, as it will be served. The test split is heard last, once all is fixed."""
    with tempfile.TemporaryDirectory() as scratch:
        out, int8 = Path(scratch, "model.onnx"), Path(scratch, "int8.onnx")
        train(manifest, settings, out, portion(report, 0, 0.92))
        quantise(out, manifest.select(split=Split.TRAIN), int8)
        model, small = out.read_bytes(), int8.read_bytes()
    models = [small, *filter(None, [rival])]
    ours, *theirs = hear(manifest.select(split=Split.VALIDATION), models, portion(report, 0.93, 0.98))
    [test] = hear(manifest.select(split=Split.TEST), [small], portion(report, 0.98, 0.99))
    return Candidate(model, small, ours, theirs[0] if theirs else None, test)
