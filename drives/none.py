"""No intrinsic drive: the world's own reward, as for the odour-seeking control."""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor

from flywill.drives.base import Drive, Sizes
from flywill.drives.scales import ReturnScale
from flywill.drives.transitions import Transitions


class NoDrive(Drive):
    family = "control"
    source = "Kutscher et al. 2026"
    # The usual entropy bonus outweighs this small reward, and steering pays over several decisions.
    quick: ClassVar[Mapping[str, Any]] = {
        "ppo": {"gamma": 0.7, "gae_lambda": 0.5, "value_weight": 0.5, "entropy_weight": 0.03}
    }

    def __init__(self, options: Drive.Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = ReturnScale(discount=0.99)

    def reward(self, steps: Transitions) -> Tensor:
        return steps.task_reward
