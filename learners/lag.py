"""Learning from a rollout that an older policy played: decoupled PPO (Hilton et al. 2022).

Clipping and the early stop are centred on the learner's present policy. Centred on the older
one, they would count the last update against this one, and could end it before its first step.
"""

import numpy as np
import torch
from torch import Tensor

from flywill.agent.episodes import Episodes
from flywill.agent.policy import Policy

_EPISODES_AT_ONCE = 64
_LARGEST_WEIGHT = 10


@torch.no_grad()
def catch_up(episodes: Episodes, policy: Policy, features: Tensor) -> tuple[Episodes, np.ndarray]:
    """The episodes with `policy`'s own logits and values, and each action's importance weight."""
    states, outputs, first_row = episodes.lengths + 1, [], 0
    for first in range(0, len(states), _EPISODES_AT_ONCE):
        chosen = slice(first, first + _EPISODES_AT_ONCE)
        skill = features.new_tensor(np.repeat(episodes.skills[chosen], states[chosen], axis=0))
        step = torch.cat([torch.arange(count) for count in states[chosen]]).to(features.device)
        outputs.append(policy(features[first_row : first_row + len(step)], skill, step))
        first_row += len(step)
    logits, values = (torch.cat(parts).cpu() for parts in zip(*outputs, strict=True))
    logits = logits[episodes.state_of_decision]

    change = logits.log_softmax(1) - torch.tensor(episodes.logits).log_softmax(1)
    weights = np.exp(change.numpy()[np.arange(episodes.decisions), episodes.actions])
    caught_up = episodes._replace(logits=logits.numpy(), values=values.numpy())
    return caught_up, weights.clip(max=_LARGEST_WEIGHT)
