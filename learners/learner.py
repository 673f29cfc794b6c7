"""The learner: the only place where policy, drive, statistics and scales change."""

import numpy as np
import torch

from flywill.agent.agent import Agent, Snapshot, load
from flywill.agent.episodes import Episodes
from flywill.agent.seeds import Stream, generator, seed_torch
from flywill.errors import FlywillError
from flywill.learners.advantages import without_bootstrap
from flywill.learners.drive_updates import DriveUpdates
from flywill.learners.lag import catch_up
from flywill.learners.moments import moments_of, restore_moments
from flywill.learners.ppo import PPO
from flywill.learners.settings import LearnerSettings


class Learner:
    def __init__(self, settings: LearnerSettings, seed: int, device: str = "cpu") -> None:
        torch.set_num_threads(settings.learner.threads)
        # With cuDNN's default 10-bit mantissa, a GPU would not reproduce the actors' policy.
        torch.backends.cudnn.allow_tf32 = False
        seed_torch(seed, Stream.WEIGHTS)
        self.device = device
        self.agent = Agent(settings).to(device)
        self.agent.policy.amplify_skill(settings.skill_gain)
        self._seed = seed
        self._ppo = PPO(self.agent.policy, settings.ppo, settings.learner.precision)
        self._drive = DriveUpdates(self.agent, settings.drive_update)
        self._optimizers = list(filter(None, (self._ppo.optimizer, self._drive.optimizer)))

    def warm_up(self, episodes: Episodes) -> None:
        """Set statistics, memories and scales from episodes, without learning."""
        seed_torch(self._seed, Stream.DRIVE, 0)
        self._calibrate(episodes)

    def update(self, episodes: Episodes, rollout: int, lagged: bool = False) -> dict[str, float]:
        """Learn from episodes played with the present snapshot or, if `lagged`, an older one."""
        rng = generator(self._seed, Stream.UPDATE, rollout)
        seed_torch(self._seed, Stream.DRIVE, rollout)
        drive_metrics = self._drive.train(episodes, rng)
        weights = np.ones(episodes.decisions, np.float32)
        if lagged:
            episodes, weights = catch_up(episodes, self.agent.policy, self.agent.features(episodes))
        if self.agent.drive.terminal_time_limit:
            episodes = without_bootstrap(episodes)
        ppo_metrics = self._ppo.learn(episodes, weights, rng)
        if not all(tensor.isfinite().all() for tensor in self.agent.parameters()):
            raise FlywillError(
                "an update left weights that are not finite: "
                "start a new run with lower learning rates"
            )
        self._calibrate(episodes)
        return {f"drive/{name}": value for name, value in drive_metrics.items()} | {
            f"ppo/{name}": value for name, value in ppo_metrics.items()
        }

    def snapshot(self) -> Snapshot:
        return self.agent.snapshot()

    def optimizer_state(self) -> dict[str, np.ndarray]:
        """With a snapshot, this is all the state."""
        parts = (moments_of(optimizer, self.agent) for optimizer in self._optimizers)
        return {label: array for part in parts for label, array in part.items()}

    def restore(self, snapshot: Snapshot, optimizer_state: dict[str, np.ndarray]) -> None:
        load(self.agent, snapshot)
        for optimizer in self._optimizers:
            restore_moments(optimizer, self.agent, optimizer_state)

    def _calibrate(self, episodes: Episodes) -> None:
        senses = episodes.odor, episodes.proprioception
        self.agent.policy.encoder.absorb(*(torch.tensor(x, device=self.device) for x in senses))
        self._drive.calibrate(episodes)
