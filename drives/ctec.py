"""Curiosity by temporal contrast: actions pay when the future that follows is unexpected.

r = ‖φ(s, a) - ψ(f)‖₁, where f is the outcome j decisions later in the episode, with P(j) ∝ 0.99^j.
"""

import math

import torch
from torch import Tensor, nn

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import UnitLength, contrastive_loss, joined, mlp
from flywill.drives.transitions import Transitions

_DISCOUNT = 0.99


class CTeC(Drive):
    family = "curiosity"
    source = "Mohamed et al. 2026"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        widths = options.width, options.width, 64
        self.present = mlp(sizes.features + sizes.actions, *widths).append(UnitLength())
        self.future = mlp(sizes.features, *widths).append(UnitLength())
        self.log_temperature = nn.Parameter(torch.zeros(()))

    def reward(self, steps: Transitions) -> Tensor:
        present, future = self._embeddings(steps)
        return (present - future).abs().sum(-1)

    def loss(self, steps: Transitions) -> Tensor:
        distances = torch.cdist(*self._embeddings(steps), p=1)
        return contrastive_loss(-distances / self.log_temperature.exp())

    def _embeddings(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        return self.present(joined(steps.features, steps.action)), self.future(draw_futures(steps))


def draw_futures(steps: Transitions) -> Tensor:
    """By inverting the distribution function of a geometric delay that ends with the episode."""
    choices = steps.length - steps.step
    mass = torch.rand(len(steps)).to(choices.device) * (1 - _DISCOUNT**choices)
    delay = (mass.neg().log1p() / math.log(_DISCOUNT)).long().minimum(choices - 1)
    return steps.features_at(steps.step + 1 + delay)
