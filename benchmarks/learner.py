"""One update on a full `paper` rollout of synthetic episodes, on a GPU if there is one."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.measure import Figure, peak_gb, timed_ms
from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.agent.episodes import Episodes
from flywill.cluster.settings import RunSettings, new_settings
from flywill.learners.learner import Learner
from flywill.worlds.interface import Ending, Outcome
from tests.support.toy_worlds import NoiseWorld


class _FullLengthWorld(NoiseWorld):
    def reset(self, rng: np.random.Generator):
        self.rng, self.left = rng, 50
        return self.observe()

    def step(self, primitive: int) -> Outcome:
        self.left -= 1
        return Outcome(self.observe(), 0.0, None if self.left else Ending.TIME_LIMIT)


def synthetic_rollout(settings: RunSettings, learner: Learner, episodes: int) -> Episodes:
    distinct = math.gcd(episodes, 64)
    actor = RolloutActor(settings, 0, _FullLengthWorld)
    sample = actor.play(learner.snapshot(), Unit(0, range(distinct)))
    return Episodes.join([sample] * (episodes // distinct))


def figures() -> Iterator[Figure]:
    # No early stop, so that all ten epochs count.
    settings = new_settings({"preset": "paper", "ppo": {"target_kl": 1e9}})
    device = "cuda" if torch.cuda.is_available() else "cpu"
    learner = Learner(settings, 0, device)
    rollout = synthetic_rollout(settings, learner, settings.rollout.episodes)
    assert rollout.decisions == 204_800

    yield Figure(
        f"Update on a paper rollout, {device}", timed_ms(learner.update, rollout, 1) / 1000, "s"
    )
    yield Figure("  peak memory", peak_gb(), "GB", at_most=4)
    if device == "cuda":
        yield Figure("  peak GPU memory", torch.cuda.max_memory_allocated() / 1e9, "GB", at_most=4)
