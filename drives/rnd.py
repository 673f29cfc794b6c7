"""Random network distillation: unfamiliar features pay.

r = e(s') / running mean of e, where e is a predictor's mean squared error on a frozen random
network. We score the state an action led to, as the original paper does.
"""

from typing import Annotated

from pydantic import Field
from torch import Tensor

from flywill.drives.base import Drive, Transitions
from flywill.drives.blocks import mlp
from flywill.drives.scales import MeanScale
from flywill.schema import Settings


class RNDOptions(Settings):
    embedding_dim: Annotated[int, Field(ge=1, le=65_536)] = 512
    """Width of the random embedding that the predictor imitates."""


class RND(Drive):
    family = "curiosity"
    source = "Burda et al. 2019"
    Options = RNDOptions

    def __init__(self, options: RNDOptions, feature_dim: int) -> None:
        super().__init__(options, feature_dim)
        self.scale = MeanScale()
        self.target = mlp(feature_dim, 256, 256, options.embedding_dim).requires_grad_(False)
        self.predictor = mlp(feature_dim, 256, 256, options.embedding_dim)

    def reward(self, steps: Transitions) -> Tensor:
        reached = steps.next_features
        return (self.predictor(reached) - self.target(reached)).square().mean(-1)

    def loss(self, steps: Transitions) -> Tensor:
        return self.reward(steps).mean()
