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
    # An obstacle traps the fly, so it must learn to see and to look ahead.
    quick: ClassVar[Mapping[str, Any]] = {
        "ppo": {"learning_rate": 3e-4, "eye_learning_rate": 3e-4, "epochs": 3}
        | {"gamma": 0.9, "gae_lambda": 0.8, "value_weight": 0.5, "entropy_weight": 0.01}
    }

    def __init__(self, options: Drive.Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = ReturnScale(discount=0.99)

    def reward(self, steps: Transitions) -> Tensor:
        return steps.task_reward
