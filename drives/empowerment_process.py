"""Process empowerment: states pay by how much the policy's own choices do there.

r = ½ log det(I + (Σ + ridge I) M(s)), where M holds a learnt Gaussian channel's gains and
Σ = diag(π) - ππᵀ is the covariance of the policy's one-hot action.
"""

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.channel import GaussianChannel
from flywill.drives.transitions import Transitions


class ProcessEmpowerment(Drive):
    family = "competency"
    source = "Kutscher et al. 2026"

    class Options(Drive.Options):
        width: Width = 256
        ridge: NonNegativeFloat = 1e-4

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.channel = GaussianChannel(sizes, options.width, options.width)
        self._ridge = options.ridge

    def reward(self, steps: Transitions) -> Tensor:
        chances = steps.action_probabilities.double()
        covariance = (chances + self._ridge).diag_embed() - chances[:, :, None] * chances[:, None]
        identity = torch.eye(chances.shape[1], device=chances.device)
        return (identity + covariance @ self.channel(steps.features)).logdet().clamp(min=0) / 2

    def loss(self, steps: Transitions) -> Tensor:
        return self.channel.loss(steps)
