"""Muon for the weight matrices, Adam for the rest. Muon needs fewer steps, which counts on a CPU."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from kws.training.fitting.precision import FAST_TYPE

_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.98
_MIN_SIDE = 16  # narrower tensors are filters and biases, not maps between features


class Optimiser:
    """torch's own Muon needs bfloat16, which many CPUs emulate slowly, and its optimisers take seconds to import."""

    def __init__(self, parameters: Iterable[nn.Parameter], *, rate: float, decay: float = 0.0) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._rate, self._decay, self._steps = rate, decay, 0
        self._velocities = [torch.zeros_like(parameter) for parameter in self._parameters]
        # Adam's mean squared gradients. A matrix has none.
        self._squares = [
            None if p.ndim == 2 and min(p.shape) >= _MIN_SIDE else torch.zeros_like(p) for p in self._parameters
        ]

    @torch.no_grad()
    def step(self, progress: float) -> None:
        """Apply and clear the gradients. Over `progress` from 0 to 1 the rate rises quickly, holds, and falls to 0."""
        rate = self._rate * min(1.0, 0.05 + progress / 0.03, (1 - progress) / 0.6)
        self._steps += 1
        for parameter, velocity, square in zip(self._parameters, self._velocities, self._squares, strict=True):
            gradient, parameter.grad = parameter.grad, None
            assert gradient is not None
            velocity.lerp_(gradient, 1 - _MOMENTUM)
            if square is None:
                direction = _orthogonalise(gradient.lerp(velocity, _MOMENTUM))
                # Scaled to the typical size of an Adam step, so that one rate serves both.
                parameter.mul_(1 - rate * self._decay).sub_(direction, alpha=rate * 0.2 * max(parameter.shape) ** 0.5)
            else:
                square.lerp_(gradient.square(), 1 - _SQUARE_MOMENTUM)
                size = (square / (1 - _SQUARE_MOMENTUM**self._steps)).sqrt_().add_(1e-8)
                parameter.addcdiv_(velocity, size, value=-rate / (1 - _MOMENTUM**self._steps))

    def state_dict(self) -> dict[str, Any]:
        return {"steps": self._steps, "velocities": self._velocities, "squares": self._squares}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._steps, self._velocities, self._squares = state["steps"], state["velocities"], state["squares"]


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by Newton-Schulz iteration with Keller Jordan's coefficients."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = (matrix / (matrix.square().sum().sqrt() + 1e-12)).to(FAST_TYPE)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
