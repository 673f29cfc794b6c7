"""Never give up: states pay when they are new to the episode, and more if new to the run.

r = 0.3 * alpha / (√visits + 0.001). Visits are counted in an inverse model's embedding, and alpha
is 1 plus the standardised error of random network distillation, kept within [1, 5].
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Distillation, mlp
from flywill.drives.dynamics import InverseModel
from flywill.drives.scales import RunningMoments
from flywill.drives.transitions import Transitions
from flywill.drives.visits import Visits

_EMBEDDING_DIM = 32


class NGU(Drive):
    family = "curiosity"
    source = "Badia et al. 2020"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        self.embedding = mlp(sizes.features, width, width, _EMBEDDING_DIM)
        self.inverse_model = InverseModel(_EMBEDDING_DIM, width, sizes)
        self.visits = Visits()
        self.error = Distillation(sizes.features, width, width, width)
        self.errors_so_far = RunningMoments()

    def reward(self, steps: Transitions) -> Tensor:
        visits = self.visits(steps.along_episodes(self.embedding))
        excess = self.error(steps.next_features) - self.errors_so_far.mean
        alpha = 1 + (excess / self.errors_so_far.variance.sqrt()).nan_to_num().clamp(0, 4)
        return 0.3 * alpha / (visits.sqrt() + 0.001)

    def loss(self, steps: Transitions) -> Tensor:
        inverse = self.inverse_model.loss(*steps.before_and_after(self.embedding), steps.action)
        return inverse + self.error(steps.features).mean()

    def calibrate(self, steps: Transitions) -> None:
        self.visits.calibrate(steps, self.embedding)
        self.errors_so_far.absorb(self.error(steps.next_features))
