"""The recurrent actor-critic of Kutscher et al.: 1,407,576 parameters, plus 2,048 a skill."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from flywill.agent.encoder import FEATURE_DIM, Encoder, orthogonal
from flywill.worlds.interface import Primitive

_MEMORY, _HIDDEN = 256, 128


class Activity(NamedTuple):
    """Every recorded layer at one decision, a row per fly."""

    input_embedding: Tensor
    actor_lstm_hidden: Tensor
    critic_lstm_hidden: Tensor
    policy_hidden: Tensor
    value_hidden: Tensor
    value: Tensor
    logits: Tensor


class Branch(nn.Module):
    """The actor or the critic: an LSTM, two tanh layers and a linear output."""

    def __init__(self, input_dim: int, output_dim: int, output_gain: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_dim, _MEMORY)
        self.mlp = nn.Sequential(
            orthogonal(nn.Linear(_MEMORY, _HIDDEN)),
            nn.Tanh(),
            orthogonal(nn.Linear(_HIDDEN, _HIDDEN)),
            nn.Tanh(),
        )
        self.output = orthogonal(nn.Linear(_HIDDEN, output_dim), output_gain)

    def step(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The new (h, c), the last hidden layer and the output."""
        # For a single step, nn.LSTM spends longer rearranging its weights than using them.
        state = torch.lstm_cell(inputs, memory.unbind(), *self.lstm.parameters())
        hidden = self.mlp(state[0])
        return torch.stack(state), hidden, self.output(hidden)


class Policy(nn.Module):
    def __init__(self, skill_dim: int) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.actor = Branch(FEATURE_DIM + skill_dim, len(Primitive), output_gain=0.01)
        self.critic = Branch(FEATURE_DIM + skill_dim, 1, output_gain=1)

    @torch.no_grad()
    def amplify_skill(self, gain: float) -> None:
        for branch in (self.actor, self.critic):
            branch.lstm.get_parameter("weight_ih_l0")[:, FEATURE_DIM:] *= gain

    @staticmethod
    def blank_memory(flies: int) -> Tensor:
        """Axes: (actor or critic, h or c, fly, unit)."""
        return torch.zeros(2, 2, flies, _MEMORY)

    def step(self, features: Tensor, skill: Tensor, memory: Tensor) -> tuple[Activity, Tensor]:
        """One decision for each fly, and the memory after it."""
        inputs = torch.cat([features, skill], 1)
        actor, policy_hidden, logits = self.actor.step(inputs, memory[0])
        critic, value_hidden, value = self.critic.step(inputs, memory[1])
        activity = Activity(
            inputs, actor[0], critic[0], policy_hidden, value_hidden, value[:, 0], logits
        )
        return activity, torch.stack([actor, critic])

    def forward(self, features: Tensor, skill: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """Logits and values of whole episodes laid end to end; `step` is 0 where each begins."""
        episode = (step == 0).cumsum(0) - 1
        inputs = torch.cat([features, skill], 1)
        padded = inputs.new_zeros(int(step.max()) + 1, int(episode[-1]) + 1, inputs.shape[1])
        padded[step, episode] = inputs
        logits, values = (
            branch.output(branch.mlp(branch.lstm(padded)[0][step, episode]))
            for branch in (self.actor, self.critic)
        )
        return logits, values[:, 0]


def sample_primitive(logits: np.ndarray, rng: np.random.Generator) -> int:
    """A draw from softmax(logits), by the Gumbel-max trick."""
    return int(np.argmax(logits + rng.gumbel(size=len(logits))))
