"""Collecting a `quick` rollout with two actors against one, in turns so that both meet one load."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import Figure
from flywill.agent.agent import Agent
from flywill.cluster.session import ray_session
from flywill.cluster.settings import new_settings

_ROLLOUTS = 5


def figures() -> Iterator[Figure]:
    settings = new_settings({"preset": "quick"})
    snapshot = Agent(settings).snapshot()
    with ray_session("local"):
        from flywill.cluster.fleet import Fleet
        from flywill.cluster.workers import RolloutWorker

        actors = [RolloutWorker.remote(settings, None) for _ in range(2)]
        fleets = Fleet(iter(actors).__next__, lambda: 1), Fleet(iter(actors).__next__, lambda: 2)
        fleets[1].play(snapshot, settings.rollout.units(0), lambda _: None)
        times_s = [
            [f.play(snapshot, settings.rollout.units(rollout), lambda _: None)[1:] for f in fleets]
            for rollout in range(1, 1 + _ROLLOUTS)
        ]
    (one_wall_s, one_cpu_s), (two_wall_s, two_cpu_s) = np.sum(times_s, axis=0)
    scaling = one_wall_s / two_wall_s
    yield Figure("Collection, two actors over one", scaling, "x", at_least=1.85, goal=1.95)
    # Above 1 where cores share a cache or a clock, which no scheduling can make up for.
    yield Figure("  CPU time for the same episodes", two_cpu_s / one_cpu_s, "x")
