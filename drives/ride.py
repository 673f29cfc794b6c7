"""Rewarding impact-driven exploration: large changes pay, less so on a return to the same state.

r = ‖φ(s') - φ(s)‖ / √(1 + earlier visits to s'), with ICM's φ and NGU's count of visits.
"""

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.dynamics import ICMLosses
from flywill.drives.transitions import Transitions
from flywill.drives.visits import Visits


class RIDE(Drive):
    family = "curiosity"
    source = "Raileanu & Rocktäschel 2020"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        self.models = ICMLosses(mlp(sizes.features, width, width), width, sizes)
        self.visits = Visits()

    def reward(self, steps: Transitions) -> Tensor:
        paths = steps.along_episodes(self.models.embedding)
        impact = torch.cat([path.diff(dim=0).norm(dim=1) for path in paths])
        return impact / (1 + self.visits(paths)).sqrt()

    def loss(self, steps: Transitions) -> Tensor:
        return self.models.loss(steps)

    def calibrate(self, steps: Transitions) -> None:
        self.visits.calibrate(steps, self.models.embedding)
