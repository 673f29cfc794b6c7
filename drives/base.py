"""What a drive must provide, and what it may declare."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn

from flywill.drives.memory import Memory
from flywill.drives.scales import Scale
from flywill.drives.skills import Skills
from flywill.drives.transitions import Transitions
from flywill.schema import Settings

Width = Annotated[int, Field(ge=1, le=4096)]
"""Of a network's hidden layers."""


class Sizes(NamedTuple):
    features: int
    """Of a state, as this drive sees it."""
    actions: int
    observations: int
    """Of a state's raw senses, which a `Memory` keeps."""


class Drive(nn.Module):
    """A reward, and the loss that trains it. Scaling, optimising and saving happen elsewhere.

    Random numbers come from torch's own generator, which actors and the learner seed.
    """

    family: ClassVar[str] = "own"
    source: ClassVar[str] = ""
    batch_size: ClassVar[int] = 256
    """Rows in a batch for `loss`, unless the run says otherwise."""
    raw_observations: ClassVar[bool] = False
    """States are the raw senses, in place of the policy's features."""
    terminal_time_limit: ClassVar[bool] = False
    """No future reward is expected at an episode's end, whatever ended it."""
    trains_on_episodes: ClassVar[bool] = False
    """A batch for `loss` holds the last decisions of episodes alone."""
    quick: ClassVar[Mapping[str, Any]] = {}
    """This drive's changes to the `quick` preset."""

    class Options(Settings):
        pass

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__()
        self.skills = Skills()
        self.scale = Scale()
        self.memory: Memory | None = None

    def reward(self, steps: Transitions) -> Tensor:
        """One unscaled reward per row. `steps` holds whole episodes, in order."""
        raise NotImplementedError("a drive needs a method reward(self, steps)")

    def loss(self, steps: Transitions) -> Tensor:
        """One number, for rows drawn at random. Needed only with trainable parameters."""
        raise NotImplementedError("a drive with trainable parameters needs loss(self, steps)")

    def diagnostics(self, steps: Transitions) -> dict[str, Tensor]:
        """Values whose means are logged, taken before the drive trains on these episodes."""
        return {}

    def admit(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        """For a drive with a memory: the rows whose outcomes it is to keep, and their slots."""
        assert self.memory
        return self.memory.choose_at_random(len(steps))

    def calibrate(self, steps: Transitions) -> None:
        """Update running statistics from whole episodes, after each update and the warm-up."""
        if self.scale.adapts:
            self.scale.absorb(self._unscaled(steps), steps.step)

    @torch.no_grad()
    def score(self, steps: Transitions) -> Tensor:
        """The reward that the policy learns from."""
        return self.scale(self._unscaled(steps))

    def _unscaled(self, steps: Transitions) -> Tensor:
        return torch.cat([self.reward(piece) for piece in steps.pieces()]).float()
