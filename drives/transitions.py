"""The experience that a drive is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

import torch
from torch import Tensor

type Network = Callable[[Tensor], Tensor]

_DECISIONS_AT_ONCE = 1024


@dataclass(frozen=True)
class Transitions:
    """One row per decision. Features are detached from the encoder and hold no skill."""

    states: Tensor
    """The features of whole episodes, end to end: n + 1 rows for n decisions."""
    state_row: Tensor
    """The row of `states` in which the decision was taken."""
    step: Tensor
    """The decision's place in its episode, from 0."""
    length: Tensor
    """How many decisions its episode has."""
    action: Tensor
    """One-hot."""
    action_probabilities: Tensor
    """Those of the policy that acted."""
    skill: Tensor
    task_reward: Tensor

    def __len__(self) -> int:
        return len(self.step)

    @cached_property
    def features(self) -> Tensor:
        return self.states[self.state_row]

    @cached_property
    def next_features(self) -> Tensor:
        """On an episode's last decision, those of its true last observation."""
        return self.states[self.state_row + 1]

    @property
    def is_last(self) -> Tensor:
        return self.step == self.length - 1

    def features_at(self, place: Tensor | int) -> Tensor:
        """A state of each row's own episode, from 0 to `length`. `place` may add leading axes."""
        return self.states[self.state_row - self.step + place]

    def before_and_after(self, network: Network) -> tuple[Tensor, Tensor]:
        """`network` on `features` and on `next_features`, with one pass over each state."""
        rows, places = torch.cat([self.state_row, self.state_row + 1]).unique(return_inverse=True)
        before, after = network(self.states[rows]).index_select(0, places).chunk(2)
        return before, after

    def along_episodes(self, network: Network) -> tuple[Tensor, ...]:
        """`network` on the n + 1 states of each episode. For rewards, not for a loss's batch."""
        return network(self.states).split((self.length[self.step == 0] + 1).tolist())

    def take(self, rows: Tensor | slice) -> "Transitions":
        columns = (getattr(self, field.name)[rows] for field in fields(self)[1:])
        return Transitions(self.states, *columns)

    def episodes_between(self, start: int, end: int) -> "Transitions":
        """Rows that make up whole episodes, with no states but their own."""
        part = self.take(slice(start, end))
        first, last = part.state_row[[0, -1]].tolist()
        return replace(part, states=self.states[first : last + 2], state_row=part.state_row - first)

    def pieces(self) -> Iterator["Transitions"]:
        """Whole episodes, a few at a time, so that scoring needs little memory."""
        start = 0
        for end in (self.is_last.nonzero()[:, 0] + 1).tolist():
            if end - start >= _DECISIONS_AT_ONCE or end == len(self):
                yield self.episodes_between(start, end)
                start = end
