"""No intrinsic drive: the world's own reward, as for the odour-seeking control."""

from torch import Tensor

from flywill.drives.base import Drive, Transitions
from flywill.drives.scales import ReturnScale
from flywill.schema import Settings


class NoDrive(Drive):
    family = "control"
    source = "Kutscher et al. 2026"

    def __init__(self, options: Settings, feature_dim: int) -> None:
        super().__init__(options, feature_dim)
        self.scale = ReturnScale(discount=0.99)

    def reward(self, steps: Transitions) -> Tensor:
        return steps.task_reward
