"""A pretrained trunk on disk, with the layer that reads phones from it if it was taught those."""

import pickle
from pathlib import Path

import torch

from kws.errors import InputError
from kws.training.networks.layers import Dense, Layer

LAG_FRAMES = 3  # a trunk answers 120 ms late, having heard how each sound ends
_PHONES = "phones."


def save_trunk(trunk: Layer, phone_layer: Dense | None, path: Path) -> None:
    weights = trunk.state_dict() | (phone_layer.state_dict(prefix=_PHONES) if phone_layer else {})
    torch.save({name: weight.half().cpu() for name, weight in weights.items()}, path)


def load_trunk(trunk: Layer, path: Path) -> Dense | None:
    """Put the file's weights into `trunk`, and return its phone layer."""
    try:
        weights = torch.load(path, weights_only=True)
        phones = {name: weights.pop(_PHONES + name) for name in ("matrix", "bias") if _PHONES + name in weights}
        trunk.load_state_dict(weights)
    except (OSError, EOFError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a trunk that `kws distil` made for this network.") from error
    if not phones:
        return None
    phone_layer = Dense(*phones["matrix"].shape)
    phone_layer.load_state_dict(phones)
    return phone_layer
