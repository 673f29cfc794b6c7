"""Recurrent PPO: RLlib's learner and loss, fed with minibatches of whole episodes."""

import logging
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.ppo_torch_learner import PPOTorchLearner
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.policy.sample_batch import MultiAgentBatch, SampleBatch
from torch import Tensor

from flywill.agent.episodes import Episodes
from flywill.agent.policy import Policy
from flywill.errors import FlywillError
from flywill.learners.advantages import advantages_and_returns
from flywill.learners.settings import PPOSettings
from flywill.worlds.interface import Observation, Primitive

# Every RLModule warns there that RLlib itself uses a deprecated class.
logging.getLogger("ray._common.deprecation").setLevel(logging.ERROR)

type Batch = dict[str, Tensor]

_RLLIB_METRICS = {
    "policy_loss": "policy_loss",
    "value_loss": "vf_loss",
    "entropy": "entropy",
    "explained_variance": "vf_explained_var",
}


class _PolicyModule(TorchRLModule, ValueFunctionAPI):
    def __init__(self, policy: Policy, precision: str) -> None:
        super().__init__(action_space=Discrete(len(Primitive)), model_config={})
        self.policy, self._dtype = policy, getattr(torch, precision)

    def _forward(self, batch: Batch, **kwargs: Any) -> Batch:
        device = batch["step"].device.type
        with torch.autocast(device, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            features = self.policy.encoder(*(batch[sense] for sense in Observation._fields))
            # Left to autocast, an LSTM takes oneDNN's path even on CPUs where that lacks bfloat16.
            features, skill = features.to(self._dtype), batch["skill"].to(self._dtype)
            logits, values = self.policy(features, skill, batch["step"])
        # RLlib hands the embeddings back to `compute_values`, which saves a second pass.
        return {Columns.ACTION_DIST_INPUTS: logits.float(), Columns.EMBEDDINGS: values.float()}

    def compute_values(self, batch: Batch, embeddings: Tensor | None = None) -> Tensor:
        return self._forward(batch)[Columns.EMBEDDINGS] if embeddings is None else embeddings


class PPO(PPOTorchLearner):
    def __init__(self, policy: Policy, settings: PPOSettings, precision: str) -> None:
        config = PPOConfig().training(
            lr=settings.learning_rate,
            clip_param=settings.clip,
            vf_loss_coeff=settings.value_weight,
            entropy_coeff=settings.entropy_weight,
            use_kl_loss=False,
            vf_clip_param=math.inf,
        )
        module = MultiRLModule()
        module.add_module(DEFAULT_MODULE_ID, _PolicyModule(policy, precision))
        super().__init__(config=config, module=module)
        self.settings = settings
        self.optimizer = torch.optim.Adam(_parameter_groups(policy, settings), eps=1e-5, fused=True)
        device = next(policy.parameters()).device
        # RLlib asks a running Ray for a device, and moves the policy there. Ours is where it lay.
        self.build()
        self._device = device
        policy.to(device)

    def learn(
        self, episodes: Episodes, weights: np.ndarray, rng: np.random.Generator
    ) -> dict[str, float]:
        """Train on one rollout with a weight per advantage, and return means over minibatches."""
        history = []
        for batch in self._minibatches(episodes, weights, rng):
            rows = len(batch["step"])
            results = self.update(MultiAgentBatch({DEFAULT_MODULE_ID: SampleBatch(batch)}, rows))
            logged = results[DEFAULT_MODULE_ID]
            history.append(
                {ours: float(logged[its].peek()) for ours, its in _RLLIB_METRICS.items()}
                | self._ratios
            )
            if self._strayed:
                break
        if not history:
            return {}
        return {name: float(np.mean([row[name] for row in history])) for name in history[0]} | {
            "steps": len(history) - self._strayed,
            "first_log_probability_error": history[0]["log_probability_change"],
        }

    def _minibatches(
        self, episodes: Episodes, weights: np.ndarray, rng: np.random.Generator
    ) -> Iterator[Batch]:
        advantages, returns = advantages_and_returns(episodes, self.settings)
        states, episode_of = episodes.state_of_decision, episodes.episode_of_decision
        arrays = {sense: getattr(episodes, sense)[states] for sense in Observation._fields} | {
            "skill": episodes.skills[episode_of],
            "step": episodes.step_of_decision,
            Columns.ACTIONS: episodes.actions.astype(np.int64),
            Columns.ACTION_DIST_INPUTS: episodes.logits.copy(),
            Columns.ADVANTAGES: advantages,
            "weight": weights,
            Columns.VALUE_TARGETS: returns,
        }
        rollout = {name: torch.from_numpy(array).to(self._device) for name, array in arrays.items()}
        rollout[Columns.ACTION_LOGP] = _log_probabilities(rollout, rollout)

        count = len(episodes.lengths)
        minibatches = math.ceil(count / self.settings.minibatch_episodes)
        for _ in range(self.settings.epochs):
            for chosen in np.array_split(rng.permutation(count), minibatches):
                rows = torch.from_numpy(np.flatnonzero(np.isin(episode_of, chosen)))
                rows = rows.to(self._device)
                batch = {name: column[rows] for name, column in rollout.items()}
                if len(rows) > 1:
                    spread, mean = torch.std_mean(batch[Columns.ADVANTAGES])
                    batch[Columns.ADVANTAGES] = (batch[Columns.ADVANTAGES] - mean) / (spread + 1e-8)
                batch[Columns.ADVANTAGES] *= batch["weight"]
                yield batch

    @property
    def _strayed(self) -> bool:
        return self._ratios["kl"] > 1.5 * self.settings.target_kl

    # What follows are the hooks that RLlib's `update` calls.

    def configure_optimizers_for_module(self, module_id: str, config: PPOConfig) -> None:
        parameters = list(self.module[module_id].parameters())
        self.register_optimizer(module_id=module_id, optimizer=self.optimizer, params=parameters)

    def compute_loss_for_module(self, *, batch: Batch, fwd_out: Batch, **kwargs: Any) -> Tensor:
        change = _log_probabilities(fwd_out, batch).detach() - batch[Columns.ACTION_LOGP]
        self._ratios = {
            "kl": (change.expm1() - change).mean().item(),
            "clipped_share": (change.expm1().abs() > self.settings.clip).float().mean().item(),
            "log_probability_change": change.abs().max().item(),
        }
        return super().compute_loss_for_module(batch=batch, fwd_out=fwd_out, **kwargs)

    def apply_gradients(self, gradients_dict: dict[Tensor, Tensor]) -> None:
        """Unlike RLlib's, this stops early, and never passes over a non-finite gradient."""
        norm = torch.nn.utils.clip_grad_norm_(gradients_dict, self.settings.max_gradient_norm)
        if not norm.isfinite():
            raise FlywillError(
                "the policy's gradient is not finite: "
                "start a new run with a lower ppo.learning_rate"
            )
        if not self._strayed:
            self.optimizer.step()


def _parameter_groups(policy: Policy, settings: PPOSettings) -> list[dict[str, Any]]:
    """An eye that does not learn gets no gradient, which is most of a CPU's work in a step."""
    rate, eye_rate = settings.learning_rate, settings.eye_learning_rate
    eye = list(policy.encoder.eye.requires_grad_(eye_rate != 0).parameters())
    others = [parameter for parameter in policy.parameters() if parameter not in set(eye)]
    return [
        {"params": others, "lr": rate},
        {"params": eye, "lr": rate if eye_rate is None else eye_rate},
    ]


def _log_probabilities(outputs: Batch, batch: Batch) -> Tensor:
    every_action = outputs[Columns.ACTION_DIST_INPUTS].log_softmax(-1)
    return every_action.gather(1, batch[Columns.ACTIONS][:, None])[:, 0]
