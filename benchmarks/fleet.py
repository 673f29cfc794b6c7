"""What the driver spends on each unit, with stand-ins that return units of the real size.

A thousand real actors do not fit on one machine, so each stand-in process fills many places in the
fleet, and takes as long over a unit as a real actor in exact physics.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Any

import ray

from benchmarks.measure import Figure
from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.agent.episodes import Episodes
from flywill.cluster.fleet import Fleet
from flywill.cluster.session import ray_session
from flywill.cluster.settings import new_settings
from flywill.cluster.sweep_plan import PLAYING_MS
from flywill.worlds.arena import Arena

_UNITS, _PROCESSES = 4000, 4
_PLAYING_S = {physics: ms / 1000 for physics, ms in PLAYING_MS.items()}


@ray.remote(num_cpus=0, max_concurrency=10_000)
class _StandIn:
    def __init__(self, episodes: Episodes, unit_s: float) -> None:
        self._episodes, self._unit_s = episodes, unit_s

    async def apply(self, func: Callable[..., Any], unit: Unit | None = None, **_: Any) -> Any:
        if unit is None:
            return None
        await asyncio.sleep(self._unit_s)
        return self._episodes, self._unit_s


def figures() -> Iterator[Figure]:
    settings = new_settings({"preset": "paper", "physics": "fast"})
    actor = RolloutActor(settings, 0, lambda: Arena(settings))
    snapshot, units = actor.agent.snapshot(), [Unit(1, range(4))] * _UNITS
    episodes = actor.play(snapshot, units[0])
    unit_s = episodes.decisions * _PLAYING_S["exact"]
    yield Figure("A unit of four episodes", episodes.nbytes / 1e3, "kB")
    for actors in 1000, 2000:
        with ray_session("local"):
            stand_ins = cycle([_StandIn.remote(episodes, unit_s) for _ in range(_PROCESSES)])
            fleet = Fleet(stand_ins.__next__, lambda actors=actors: actors)
            fleet.play(snapshot, units[:1], lambda _: None)
            began_s = time.process_time()
            played = fleet.play(snapshot, units, lambda _: None)
            ray.put(played.episodes)  # as for the learner
            driver_s = (time.process_time() - began_s) / _UNITS
        yield Figure(f"{actors:,} actors: driver's CPU time a unit", 1000 * driver_s, "ms")
        yield Figure(
            "  the share of time that they work", played.actor_cpu_s / played.wall_s / actors, ""
        )
    for physics, decision_s in _PLAYING_S.items():
        limit, goal = (
            episodes.decisions * decision_s / driver_s,
            1000 if physics == "exact" else None,
        )
        yield Figure(f"Actors that saturate the driver, {physics}", limit, "", goal=goal)
