"""One PPO epoch on two CPU threads against sb3-contrib's, at the paper's minibatch size."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from benchmarks.learner import synthetic_rollout
from benchmarks.measure import Figure, timed_ms
from benchmarks.peer import EPISODE_DECISIONS, SyntheticEnv, recurrent_ppo
from flywill.cluster.settings import new_settings
from flywill.learners.learner import Learner

_EPISODES = 164  # two minibatches
_REPEATS = 3


def figures() -> Iterator[Figure]:
    epochs = {}
    for precision in ("float32", "bfloat16"):
        settings = new_settings(
            {
                "preset": "paper",
                "drive": "none",
                "ppo": {"epochs": 1, "target_kl": 1e9},
                "learner": {"threads": 2, "precision": precision},
            }
        )
        learner = Learner(settings, 0)
        rollout = synthetic_rollout(settings, learner, _EPISODES)
        weights = np.ones(rollout.decisions, np.float32)
        epochs[precision] = partial(learner._ppo.learn, rollout, weights, np.random.default_rng(0))
    peer = recurrent_ppo(DummyVecEnv([SyntheticEnv] * 41), _EPISODES, settings.ppo)
    peer.learn(_EPISODES * EPISODE_DECISIONS)
    epochs["peer"] = peer.train

    times_ms = [[timed_ms(epoch) for epoch in epochs.values()] for _ in range(1 + _REPEATS)]
    float32_ms, bfloat16_ms, peer_ms = np.median(times_ms[1:], axis=0) / rollout.decisions
    yield Figure("PPO epoch, per 1,000 decisions", 1000 * float32_ms, "ms")
    yield Figure("  sb3-contrib's over ours", peer_ms / float32_ms, "x", at_least=1.5, goal=2.5)
    yield Figure("  sb3-contrib's over ours in bfloat16", peer_ms / bfloat16_ms, "x")
