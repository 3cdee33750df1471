"""The networks: rows x hops x mels in, rows x frames x 1 logit out."""

import torch

from kws.training.networks import bc_resnet
from kws.training.networks.frontend import MELS
from kws.training.networks.layers import Chain, Dense, Layer, Relu, Smooth, Stack, Swish, blocks

TRUNK_WIDTH = 160
_HEAD_WIDTH, _SMALL_HEAD_WIDTH = 64, 24


class Network(Chain):
    def __init__(self, trunk: Layer, head: Layer) -> None:
        super().__init__(trunk, head)

    @property
    def trunk(self) -> Layer:
        return self._layers[0]

    @property
    def head(self) -> Layer:
        return self._layers[1]


def new_network(name: str) -> Network:
    """One of `settings.NETWORKS`, with random weights."""
    if name == "bc-resnet":
        trunk = bc_resnet.new_trunk()
        head = [Dense(TRUNK_WIDTH, _SMALL_HEAD_WIDTH), Swish(), Dense(_SMALL_HEAD_WIDTH, 1, gain=0.3)]
    else:
        # 1.0M parameters that hear the last 1.8 s.
        stem = Stack(8), Dense(8 * MELS, 256), Relu(), Dense(256, TRUNK_WIDTH)
        trunk = Chain(*stem, *blocks(TRUNK_WIDTH, (1, 1, 2, 1, 2, 1, 2, 1)))
        head = [Dense(TRUNK_WIDTH, _HEAD_WIDTH, gain=0.3), *blocks(_HEAD_WIDTH, (1, 2, 3))]
        head.append(Dense(_HEAD_WIDTH, 1, gain=0.3))
    return Network(trunk, Chain(*head, Smooth()))


def pick_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
