"""The learner: the only place where policy, drive, statistics and scales change."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from flywill.agent.episodes import Episodes
from flywill.agent.seeds import Stream, generator
from flywill.agent.snapshot import Agent, Snapshot, to_array
from flywill.drives.base import Transitions
from flywill.drives.registry import DriveSettings
from flywill.errors import FlywillError
from flywill.learners.lag import catch_up
from flywill.learners.ppo import PPO
from flywill.learners.settings import LearnerSettings

_ROWS_AT_ONCE = 1024


class Learner:
    def __init__(
        self, drive: DriveSettings, settings: LearnerSettings, seed: int, device: str = "cpu"
    ) -> None:
        torch.set_num_threads(settings.learner.threads)
        # With cuDNN's default 10-bit mantissa, a GPU would not reproduce the actors' policy.
        torch.backends.cudnn.allow_tf32 = False
        torch.manual_seed(generator(seed, Stream.WEIGHTS).integers(2**63))
        self.device = device
        self.agent = Agent(drive).to(device)
        self.agent.policy.amplify_skill(settings.skill_gain)
        self._seed, self._drive_update = seed, settings.drive_update
        self._ppo = PPO(self.agent.policy, settings.ppo, settings.learner.precision)
        self._optimizers = {"policy": self._ppo.optimizer}
        if trainable := [p for p in self.agent.drive.parameters() if p.requires_grad]:
            self._optimizers["drive"] = torch.optim.Adam(
                trainable, settings.drive_update.learning_rate, fused=True
            )

    def warm_up(self, episodes: Episodes) -> None:
        """Set statistics and scales from episodes, without learning."""
        self._calibrate(episodes)

    def update(self, episodes: Episodes, rollout: int, lagged: bool = False) -> dict[str, float]:
        """Learn from episodes played with the present snapshot or, if `lagged`, an older one."""
        rng = generator(self._seed, Stream.UPDATE, rollout)
        features = self._features(episodes)
        drive_metrics = self._train_drive(episodes.transitions(features), rng)
        weights = np.ones(episodes.decisions, np.float32)
        if lagged:
            episodes, weights = catch_up(episodes, self.agent.policy, features)
        del features
        ppo_metrics = self._ppo.learn(episodes, weights, rng)
        self._calibrate(episodes)
        if not all(tensor.isfinite().all() for tensor in self.agent.state_dict().values()):
            raise FlywillError(
                "an update left weights that are not finite: "
                "start a new run with lower learning rates"
            )
        return {f"drive/{name}": value for name, value in drive_metrics.items()} | {
            f"ppo/{name}": value for name, value in ppo_metrics.items()
        }

    def transitions(self, episodes: Episodes) -> Transitions:
        """The episodes as a drive sees them under the present encoder."""
        return episodes.transitions(self._features(episodes))

    def snapshot(self) -> Snapshot:
        return self.agent.snapshot()

    def optimizer_state(self) -> dict[str, np.ndarray]:
        """Adam's moments, keyed by parameter name. With a snapshot, this is all the state."""
        names: dict[Tensor, str] = {
            parameter: name for name, parameter in self.agent.named_parameters()
        }
        return {
            f"{names[parameter]}/{key}": to_array(value)
            for optimizer in self._optimizers.values()
            for parameter, moments in optimizer.state.items()
            for key, value in moments.items()
        }

    def restore(self, snapshot: Snapshot, optimizer_state: dict[str, np.ndarray]) -> None:
        self.agent.load(snapshot)
        for label, array in optimizer_state.items():
            name, key = label.split("/")
            optimizer = self._optimizers[name.partition(".")[0]]
            optimizer.state[self.agent.get_parameter(name)][key] = self._tensor(array)

    @torch.no_grad()
    def _features(self, episodes: Episodes) -> Tensor:
        senses = episodes.ommatidia, episodes.odor, episodes.proprioception
        features = [
            self.agent.policy.encoder(*(self._tensor(sense[rows]) for sense in senses))
            for rows in _slices(len(episodes.values))
        ]
        return torch.cat(features)

    def _train_drive(self, steps: Transitions, rng: np.random.Generator) -> dict[str, float]:
        drive, count = self.agent.drive, len(steps.step)
        with torch.no_grad():
            seen = _in_slices(drive.diagnostics, steps)
        metrics = {name: sum(part[name].sum().item() for part in seen) / count for name in seen[0]}
        optimizer = self._optimizers.get("drive")
        if optimizer is None or not self._drive_update.steps:
            return metrics
        batch_size = min(count, self._drive_update.batch_size or drive.published_batch_size)
        losses = []
        for _ in range(self._drive_update.steps):
            loss = drive.loss(steps.take(self._tensor(rng.choice(count, batch_size, False))))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        return metrics | {"loss": torch.stack(losses).mean().item()}

    @torch.no_grad()
    def _calibrate(self, episodes: Episodes) -> None:
        """Update the statistics, and then the scale under the encoder that actors will get."""
        encoder, drive = self.agent.policy.encoder, self.agent.drive
        encoder.absorb(self._tensor(episodes.odor), self._tensor(episodes.proprioception))
        if drive.scale.adapts:
            steps = self.transitions(episodes)
            drive.scale.absorb(torch.cat(_in_slices(drive.reward, steps)), steps.step)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)


def _slices(rows: int) -> list[slice]:
    """Pieces small enough that a paper-sized rollout needs little working memory."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE)]


def _in_slices(function: Callable[[Transitions], Any], steps: Transitions) -> list[Any]:
    return [function(steps.take(rows)) for rows in _slices(len(steps.step))]
