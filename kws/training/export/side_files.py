"""The files that go beside a model."""

from pathlib import Path

from kws.card import ModelCard
from kws.detector import Detector
from kws.errors import InputError
from kws.evaluation.fingerprint import Fingerprint, fingerprint_path


def card_path(model: Path) -> Path:
    return model.with_name(model.name.removesuffix(".onnx") + ".json")


def refuse_foreign_card(model: Path) -> None:
    """Before the work starts: the card must not replace another file of its name."""
    if (path := card_path(model)).exists():
        try:
            ModelCard.from_json(path.read_text(encoding="utf-8", errors="replace"))
        except InputError:
            raise InputError(f"The model's card would replace {path}. Move it, or name the model otherwise.") from None


def write_side_files(model: Path, fingerprint: Fingerprint | None) -> None:
    """The card, since onnxruntime-web cannot read the one inside the model, and the fingerprint of its audio."""
    card_path(model).write_text(Detector.load(model).card.to_json() + "\n", encoding="utf-8")
    if fingerprint:
        fingerprint.write(model)
    else:
        fingerprint_path(model).unlink(missing_ok=True)
