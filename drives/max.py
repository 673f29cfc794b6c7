"""Model-based active exploration: actions pay when an ensemble's predicted distributions differ.

r = the Jensen-Rényi divergence of the members' diagonal Gaussians over s', from 0 to log(members).
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Ensemble, Members, joined, mlp
from flywill.drives.transitions import Transitions


class MAX(Drive):
    family = "curiosity"
    source = "Shyam et al. 2019"
    quick: ClassVar[Mapping[str, Any]] = {"drive_options": {"members": 8, "width": 256}}

    class Options(Drive.Options):
        members: Members = 32
        width: Width = 512

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        widths = sizes.features + sizes.actions, *[options.width] * 4, 2 * sizes.features
        self.ensemble = Ensemble(mlp(*widths, activation=nn.SiLU) for _ in range(options.members))

    def predict(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Means and log variances. A hard clip to [-5, -1] would pass no gradient at the start."""
        mean, unbounded = self.ensemble(inputs).chunk(2, -1)
        return mean, -5 + 4 * unbounded.sigmoid()

    def reward(self, steps: Transitions) -> Tensor:
        mean, log_variance = self.predict(joined(steps.features, steps.action))
        tempered = 0.9 * math.exp(-1) + 0.1 * log_variance.exp()
        return jensen_renyi(mean, tempered).clamp(min=0)

    def loss(self, steps: Transitions) -> Tensor:
        inputs = joined(steps.features, steps.action)
        inputs, targets = self.ensemble.resample(inputs, steps.next_features)
        mean, log_variance = self.predict(inputs)
        return ((mean - targets).square() / log_variance.exp() + log_variance).sum(-1).mean() / 2


def jensen_renyi(mean: Tensor, variance: Tensor) -> Tensor:
    """Axes are (member, row, coordinate). Each pair's overlap is worked out once."""
    members = len(mean)
    with_itself = -(2 * variance).log().sum(-1) / 2
    overlaps = [with_itself]
    for member in range(1, members):
        summed = variance[:member] + variance[member]
        terms = (mean[:member] - mean[member]).square_().div_(summed).add_(summed.log_())
        overlaps.append(math.log(2) - terms.sum(-1) / 2)
    return 2 * math.log(members) - torch.cat(overlaps).logsumexp(0) + with_itself.mean(0)
