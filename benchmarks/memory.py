"""What a real Ray rollout actor sends, and what it holds."""

from collections.abc import Iterator
from typing import Any

from benchmarks.measure import Figure
from flywill.actors.units import Unit
from flywill.agent.agent import Agent
from flywill.cluster.session import ray_session
from flywill.cluster.settings import new_settings

_RESETS = 2000


def figures() -> Iterator[Figure]:
    def resident_mb(worker: Any, resets: int) -> float:
        import numpy as np
        import psutil

        worlds = worker._actor._worlds
        for seed in range(resets):
            worlds[seed % len(worlds)].reset(np.random.default_rng(seed))
        return psutil.Process().memory_info().rss / 1e6

    settings = new_settings({"preset": "paper"})
    snapshot = Agent(settings).snapshot()
    with ray_session("local"):
        import ray

        from flywill.cluster.workers import RolloutWorker

        worker = RolloutWorker.remote(settings, None)

        def play_and_measure(unit: Unit, resets: int) -> tuple[Any, float]:
            ray.get(worker.apply.remote(resident_mb, resets=resets))
            episodes, _ = ray.get(worker.play.remote(snapshot, unit))
            return episodes, ray.get(worker.apply.remote(resident_mb, resets=0))

        first, second, *_ = settings.rollout.units(1)
        episodes, before_mb = play_and_measure(first, 0)
        _, after_mb = play_and_measure(second, _RESETS)
    yield Figure(
        "Stored per decision", episodes.nbytes / episodes.decisions / 1000, "kB", at_most=4
    )
    yield Figure("Rollout actor, resident", after_mb, "MB", at_most=1200)
    # The allowance is for the allocator, which does not hand back every page at once.
    yield Figure(f"  growth over {_RESETS:,} resets", after_mb - before_mb, "MB", at_most=10)
