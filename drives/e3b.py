"""Elliptical episodic bonuses: a state pays in the directions that the episode has not covered.

r = φ(s')ᵀ C⁻¹ φ(s'), where C = 0.1 I + Σ φφᵀ over the episode's earlier states. An inverse model
trains φ.
"""

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.dynamics import InverseModel
from flywill.drives.scales import MeanScale
from flywill.drives.transitions import Transitions

_EMBEDDING_DIM = 128
_RIDGE = 0.1


class E3B(Drive):
    family = "curiosity"
    source = "Henaff et al. 2022"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = MeanScale()
        self.embedding = mlp(sizes.features, options.width, options.width, _EMBEDDING_DIM)
        self.inverse_model = InverseModel(_EMBEDDING_DIM, options.width, sizes)

    def reward(self, steps: Transitions) -> Tensor:
        return torch.cat([_bonuses(path)[1:] for path in steps.along_episodes(self.embedding)])

    def loss(self, steps: Transitions) -> Tensor:
        return self.inverse_model.loss(*steps.before_and_after(self.embedding), steps.action)


def _bonuses(path: Tensor) -> Tensor:
    """By Woodbury's identity, 1 + r is the squared diagonal of this Cholesky factor."""
    path = path.double()
    gram = path @ path.T / _RIDGE + torch.eye(len(path), device=path.device)
    return torch.linalg.cholesky(gram).diagonal().square() - 1
