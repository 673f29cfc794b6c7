"""Proto-RL: distance from states that learnt prototypes have picked, spread over all seen so far.

r = the distance from y(s') to its 3rd nearest queued state. y learns to predict, from s, the
balanced assignment of s' to the prototypes.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import SlowCopy, UnitLength, mlp
from flywill.drives.memory import Memory
from flywill.drives.transitions import Transitions

_EMBEDDING_DIM = 128
_TEMPERATURE = 0.1
_SLOTS_PER_PROTOTYPE = 4


class ProtoRL(Drive):
    family = "entropy"
    source = "Yarats et al. 2021"
    memory: Memory
    # Its embedding first collapses, and at the usual pace stays so for most of a run.
    quick: ClassVar[Mapping[str, Any]] = {"drive_update": {"steps": 48, "learning_rate": 1e-3}}

    class Options(Drive.Options):
        prototypes: Width = 512
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        encoder = mlp(sizes.features, width, width, width)
        self.embedding = nn.Sequential(encoder, mlp(width, width, _EMBEDDING_DIM), UnitLength())
        self.slow_embedding = SlowCopy(self.embedding, 0.95)
        self.predictor = mlp(_EMBEDDING_DIM, 2 * width, _EMBEDDING_DIM).append(UnitLength())
        self.prototypes = nn.Parameter(0.02 * torch.randn(options.prototypes, _EMBEDDING_DIM))
        slots = options.prototypes * _SLOTS_PER_PROTOTYPE
        self.memory = Memory(self.embedding, _EMBEDDING_DIM, sizes.observations, slots)

    def logits(self, embeddings: Tensor) -> Tensor:
        return embeddings @ normalize(self.prototypes).T / _TEMPERATURE

    def reward(self, steps: Transitions) -> Tensor:
        return self.memory.nearest(steps.next_features, 3)[:, -1]

    def loss(self, steps: Transitions) -> Tensor:
        targets = sinkhorn(self.logits(self.slow_embedding(steps.next_features)).detach())
        return cross_entropy(self.logits(self.predictor(self.embedding(steps.features))), targets)

    def admit(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        """Every prototype replaces its oldest state by one that no other has drawn."""
        logits = self.logits(self.embedding(steps.next_features)).T.cpu()
        # The largest of these is a draw from the softmax.
        lots = logits - torch.empty(logits.shape).exponential_().log()
        prototypes, rows = torch.randperm(len(lots))[: len(steps)], []
        for prototype in prototypes:
            rows.append(int(lots[prototype].argmax()))
            lots[:, rows[-1]] = -torch.inf
        oldest = self.memory.arrival.view(-1, _SLOTS_PER_PROTOTYPE).argmin(1).cpu()
        return torch.tensor(rows), prototypes * _SLOTS_PER_PROTOTYPE + oldest[prototypes]


def sinkhorn(logits: Tensor) -> Tensor:
    """Rows that sum to 1, moved towards using all columns equally."""
    shares = (logits - logits.amax(1, keepdim=True)).exp()
    for _ in range(3):
        shares = shares / shares.sum(0)
        shares = shares / shares.sum(1, keepdim=True)
    return shares
