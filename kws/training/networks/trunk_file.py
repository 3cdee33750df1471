"""A pretrained trunk on disk."""

import pickle
from pathlib import Path

import torch

from kws.errors import InputError
from kws.training.networks.layers import Layer


def save_trunk(trunk: Layer, path: Path) -> None:
    torch.save({name: weight.half().cpu() for name, weight in trunk.state_dict().items()}, path)


def load_trunk(trunk: Layer, path: Path) -> None:
    try:
        trunk.load_state_dict(torch.load(path, weights_only=True))
    except (OSError, EOFError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a trunk that `kws distil` made for this network.") from error
