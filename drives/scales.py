"""Running statistics, and the reward scales built on them. Only the learner changes them."""

import torch
from torch import Tensor, nn


class RunningMoments(nn.Module):
    """The mean and variance of every row so far, in double precision."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros((), dtype=torch.float64))
        self.register_buffer("mean", torch.zeros(shape, dtype=torch.float64))
        self.register_buffer("variance", torch.ones(shape, dtype=torch.float64))

    def absorb(self, rows: Tensor) -> None:
        """Chan et al.'s pairwise update."""
        variance, mean = torch.var_mean(rows.double(), dim=0, correction=0)
        self.count += len(rows)
        share, shift = len(rows) / self.count, mean - self.mean
        self.mean += share * shift
        self.variance.copy_((1 - share) * (self.variance + share * shift**2) + share * variance)


class Scale(nn.Module):
    """Leaves rewards as they are. Subclasses divide them by a running statistic."""

    @property
    def adapts(self) -> bool:
        return type(self).absorb is not Scale.absorb

    def forward(self, rewards: Tensor) -> Tensor:
        return rewards

    def absorb(self, rewards: Tensor, step: Tensor) -> None:
        """Take in unscaled rewards of whole episodes; `step` is 0 where each begins."""


class MeanScale(Scale):
    """Divides by the mean absolute reward."""

    def __init__(self) -> None:
        super().__init__()
        self.moments = RunningMoments()

    def forward(self, rewards: Tensor) -> Tensor:
        return rewards / self._size().float() if self.moments.count else rewards

    def absorb(self, rewards: Tensor, step: Tensor) -> None:
        if rewards.any():
            self.moments.absorb(rewards.abs())

    def _size(self) -> Tensor:
        return self.moments.mean


class RootMeanSquareScale(MeanScale):
    """Divides by the root of the mean squared reward."""

    def _size(self) -> Tensor:
        return (self.moments.variance + self.moments.mean**2).sqrt()


class ReturnScale(Scale):
    """Divides by the standard deviation of the discounted sum so far, and clips at ±10."""

    def __init__(self, discount: float) -> None:
        super().__init__()
        self.discount = discount
        self.moments = RunningMoments()

    def forward(self, rewards: Tensor) -> Tensor:
        if self.moments.variance > 0:
            rewards = rewards / self.moments.variance.sqrt().float()
        return rewards.clamp(-10, 10)

    def absorb(self, rewards: Tensor, step: Tensor) -> None:
        if not rewards.any():
            return
        sums = rewards.double().clone()
        for place in range(1, int(step.max()) + 1):
            rows = (step == place).nonzero()
            sums[rows] += self.discount * sums[rows - 1]
        self.moments.absorb(sums)
