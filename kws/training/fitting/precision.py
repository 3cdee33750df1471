"""Training in bfloat16 where the processor has it, which takes a third of the time. Elsewhere it would be emulated."""

import torch
from torch import Tensor

from kws.training.networks.layers import Layer

FAST_TYPE = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def run_fast(layer: Layer, x: Tensor) -> Tensor:
    """The weights, their gradients and the result stay float32. So does a network that keeps running statistics."""
    if any(True for _ in layer.buffers()):
        return layer(x)
    weights = {name: weight.to(FAST_TYPE) for name, weight in layer.named_parameters()}
    result: Tensor = torch.func.functional_call(layer, weights, (x.to(FAST_TYPE),))
    return result.float()
