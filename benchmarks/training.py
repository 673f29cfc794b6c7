"""Whole training on two cores, against stock FlyGym with sb3-contrib's RecurrentPPO.

Both seek odour with the published PPO settings, ten full epochs and minibatches of 200 decisions.
Start-up is left out on both sides.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from stable_baselines3.common.vec_env import SubprocVecEnv

import flywill
from benchmarks.measure import Figure, timed_ms
from benchmarks.peer import EPISODE_DECISIONS, StockOdorSeeking, recurrent_ppo
from flywill.cluster.session import ray_session
from flywill.cluster.settings import PRESETS
from flywill.learners.settings import PPOSettings

_CORES = 2
_PPO = {"epochs": 10, "minibatch_episodes": 4, "target_kl": 1e9}
_ROLLOUT = PRESETS["quick"]["rollout"] | {"warmup_episodes": 4}


def figures() -> Iterator[Figure]:
    peer_per_s = _peer_decisions_per_s()
    with ray_session("local"):
        exact, fast = _train("exact", rollouts=1), _train("fast", rollouts=4)

    yield Figure("Training, stock FlyGym and sb3-contrib", peer_per_s, "/s")
    for name, metrics, least, goal in (("exact", exact, 11, 14), ("fast", fast, 33, 55)):
        per_s = metrics["played"].sum() / metrics["wall_s"].sum()
        busy_s = (metrics["time/actor_cpu_s"] + metrics["time/learner_cpu_s"]).sum()
        busy = 100 * busy_s / (_CORES * metrics["wall_s"].sum())
        yield Figure(f"Training in {name} physics", per_s, "/s")
        yield Figure("  over the peer", per_s / peer_per_s, "x", at_least=least, goal=goal)
        yield Figure("  core time in worlds, networks, updates", busy, "%", at_least=90, goal=95)


def _train(physics: str, rollouts: int) -> dict[str, np.ndarray]:
    """The metrics of a real run. Its warm-up has started the actors before they begin."""
    with tempfile.TemporaryDirectory() as run:
        flywill.train(
            run,
            preset="paper",
            drive="none",
            task="odor",
            physics=physics,
            decisions=(rollouts - 1) * _ROLLOUT["episodes"] * EPISODE_DECISIONS + 1,
            rollout=_ROLLOUT,
            ppo=_PPO,
            learner={"threads": _CORES},
            actors=_CORES,
            device="cpu",
        )
        table = pq.read_table(Path(run, "metrics.parquet")).to_pydict()
    metrics = {name: np.array(column) for name, column in table.items()}
    metrics["played"] = np.diff(metrics["decisions"], prepend=0)
    metrics["wall_s"] = metrics["played"] / metrics["time/decisions_per_s"]
    return metrics


def _peer_decisions_per_s() -> float:
    """One minibatch's worth of decisions, which takes minutes. More would cost in proportion."""
    worlds, ppo = SubprocVecEnv([StockOdorSeeking] * _CORES), PPOSettings(**_PPO)
    try:
        model = recurrent_ppo(worlds, ppo.minibatch_episodes, ppo)
        worlds.reset()
        worlds.step(np.ones(_CORES, int))  # compile FlyGym's own Numba code
        decisions = ppo.minibatch_episodes * EPISODE_DECISIONS
        return 1000 * decisions / timed_ms(model.learn, decisions)
    finally:
        worlds.close()
