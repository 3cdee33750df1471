"""The files that go beside a model."""

from pathlib import Path

from kws.detector import Detector
from kws.evaluation.fingerprint import Fingerprint, fingerprint_path


def card_path(model: Path) -> Path:
    return model.with_name(model.name.removesuffix(".onnx") + ".json")


def write_side_files(model: Path, fingerprint: Fingerprint | None) -> None:
    """The card, since onnxruntime-web cannot read the one inside the model, and the fingerprint of its audio."""
    card_path(model).write_text(Detector.load(model).card.to_json() + "\n", encoding="utf-8")
    if fingerprint:
        fingerprint.write(model)
    else:
        fingerprint_path(model).unlink(missing_ok=True)
