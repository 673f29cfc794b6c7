"""How often an episode has been near a state before: the pseudo-counts of Badia et al. 2020."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from flywill.drives.scales import MeanScale
from flywill.drives.transitions import Network, Transitions

_NEIGHBOURS = 10
_SAME_WITHIN = 0.008
_KERNEL_WIDTH = 1e-4


class Visits(nn.Module):
    """Squared distances count in units of the furthest neighbour's, averaged over all episodes."""

    def __init__(self) -> None:
        super().__init__()
        self.unit = MeanScale()

    def forward(self, paths: tuple[Tensor, ...]) -> Tensor:
        """Per decision: from 0 to 10 earlier visits to its outcome. `paths` are embedded states."""
        beyond = (self.unit(_neighbour_distances(paths)) - _SAME_WITHIN).clamp(min=0)
        return (_KERNEL_WIDTH / (beyond + _KERNEL_WIDTH)).sum(1)

    def calibrate(self, steps: Transitions, embedding: Network) -> None:
        distances = _neighbour_distances(steps.along_episodes(embedding))
        self.unit.absorb(distances.nan_to_num(posinf=0).amax(1), steps.step)


def _neighbour_distances(paths: tuple[Tensor, ...]) -> Tensor:
    """Squared, from each outcome to its episode's nearest earlier states, padded with ∞."""
    nearest = []
    for path in map(Tensor.double, paths):
        distances = torch.cdist(path[1:], path[:-1]).square()
        distances += torch.full_like(distances, torch.inf).triu(1)
        padded = pad(distances, (0, _NEIGHBOURS), value=torch.inf)
        nearest.append(padded.topk(_NEIGHBOURS, largest=False).values)
    return torch.cat(nearest).float()
