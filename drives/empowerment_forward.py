"""Forward empowerment: an outcome pays when the action taken explains it better than others.

r = log p(s' | s, a) - log Σ π(a') p(s' | s, a'). Its mean estimates I(a; s' | s), at most log 7.
"""

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Linear, gaussian_log_density, joined
from flywill.drives.transitions import Transitions


class ForwardEmpowerment(Drive):
    family = "competency"
    source = "Kutscher et al. 2026"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.first = Linear(sizes.features + sizes.actions, options.width)
        self.second = Linear(options.width + sizes.actions, options.width)
        self.last = Linear(options.width + sizes.actions, 2 * sizes.features)

    def reward(self, steps: Transitions) -> Tensor:
        actions = torch.eye(steps.action.shape[1], device=steps.action.device)
        each = [self._log_density(steps, action.expand_as(steps.action)) for action in actions]
        log_densities = torch.stack(each, 1)
        log_ratios = log_densities - (log_densities * steps.action).sum(1, keepdim=True)
        return -(log_ratios + steps.action_probabilities.log()).logsumexp(1)

    def loss(self, steps: Transitions) -> Tensor:
        return -self._log_density(steps, steps.action).mean()

    def _log_density(self, steps: Transitions, action: Tensor) -> Tensor:
        hidden = self.first(joined(steps.features, action)).relu()
        hidden = self.second(joined(hidden, action)).relu()
        return gaussian_log_density(self.last(joined(hidden, action)), steps.next_features)
