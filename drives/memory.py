"""States that all episodes are compared with, and their nearest neighbours."""

from functools import partial

import torch
from torch import Tensor, nn

from flywill.drives.transitions import Network

_ADMITTED_PER_UPDATE = 256


class Memory(nn.Module):
    """A ring of reached states, kept raw so that each snapshot embeds them with its own encoder."""

    observations: Tensor
    keys: Tensor
    """`embed` of each slot's features."""
    arrival: Tensor
    """The update that filled each slot, counting from 1; 0 while it is empty."""

    def __init__(
        self, embed: Network, key_dim: int, observation_dim: int, slots: int = 2048
    ) -> None:
        super().__init__()
        self.embed = partial(embed)  # wrapped, or a network would be saved twice
        self.register_buffer("observations", torch.zeros(slots, observation_dim))
        self.register_buffer("keys", torch.zeros(slots, key_dim))
        self.register_buffer("arrival", torch.zeros(slots, dtype=torch.int64))

    def choose_at_random(self, candidates: int) -> tuple[Tensor, Tensor]:
        """Some of the candidates, and the oldest slots for them."""
        count = min(_ADMITTED_PER_UPDATE, candidates, len(self.keys))
        rows = torch.randperm(candidates)[:count]
        return rows, self.arrival.argsort(stable=True)[:count]

    def store(self, slots: Tensor, observations: Tensor, encode: Network) -> None:
        """Fill slots, and embed all of them afresh. `encode` turns raw senses into features."""
        self.observations[slots] = observations
        self.arrival[slots] = self.arrival.max() + 1
        self.keys.copy_(self.embed(encode(self.observations)))

    def nearest(self, features: Tensor, neighbours: int) -> Tensor:
        """Distances to that many stored states or all of them, ascending; 0 if there are none."""
        keys = self.keys[self.arrival > 0]
        if not len(keys):
            return features.new_zeros(len(features), 1)
        # cdist subtracts squared norms, which in float32 would blur short distances.
        distances = torch.cdist(self.embed(features).double(), keys.double()).float()
        return distances.topk(min(neighbours, len(keys)), largest=False).values
