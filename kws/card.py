"""What a model file says about itself. It is stored as JSON in the ONNX metadata."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from kws.errors import InputError
from kws.evaluation.metrics import Estimate

METADATA_KEY = "kws"
# Raised when the graph's inputs or outputs change their meaning.
FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Validation:
    """Figures at the model's threshold, on the audio that chose it, so they are a little optimistic."""

    positives: int  # clips, each heard in four conditions
    speakers: int
    synthetic: bool  # whether those clips are of synthetic voices
    miss_rate: Estimate
    background_hours: float  # not counting synthetic speech
    false_alarms_per_hour: Estimate | None  # None without real background speech


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCard:
    word: str
    threshold: float
    calibrated: bool  # whether there was enough real held-out speech to set the threshold by
    network: str
    frame_s: float = 0.04
    real_speakers: int = 0  # who said the word in the clips trained on
    synthetic_voices: int = 0
    positives: int = 0
    background_hours: float = 0.0  # trained on, not counting synthetic speech
    synthetic_background_hours: float = 0.0
    origins: tuple[str, ...] = ()  # the data sets and engines trained on
    started_from: str = "trunk"  # or "starter"
    seed: int = 0
    steps: int = 0
    target_false_alarms_per_hour: float = 0.5
    precision: str = "float32"  # or "int8"
    validation: Validation | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self) -> None:
        if not (self.word and 0 < self.threshold < 1 and 0.001 <= self.frame_s <= 1):
            raise ValueError("the word, the threshold or the frame period is out of range")

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "ModelCard":
        try:
            row = json.loads(text)
            if row["format_version"] != FORMAT_VERSION:
                raise ValueError(f"it has format {row['format_version']}, and this version reads {FORMAT_VERSION}")
            if figures := row["validation"]:
                estimates = {name: Estimate(**value) for name, value in figures.items() if isinstance(value, Mapping)}
                row["validation"] = Validation(**figures | estimates)
            return cls(**row | {"origins": tuple(row["origins"])})
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"The model card cannot be read: {error}.") from error
