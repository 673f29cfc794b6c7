"""Hand out units of work to whichever rollout actors are ready."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.rllib.utils.actor_manager import FaultTolerantActorManager

from flywill.actors.units import Unit
from flywill.agent.episodes import Episodes
from flywill.agent.snapshot import Snapshot
from flywill.cluster.failures import explain
from flywill.progress import say

_PATIENCE_S = 1
_PAUSE_S = 0.02
_ATTEMPTS = 3
_PING = "ping"

# We report each failure ourselves, in one line.
logging.getLogger("ray.rllib.utils.actor_manager").setLevel(logging.CRITICAL)


class Rollout(NamedTuple):
    episodes: Episodes
    wall_s: float
    actor_cpu_s: float


class Fleet:
    """An actor gets work only after it has answered, so none waits on one that is starting."""

    def __init__(self, actors: list[Any]) -> None:
        self._manager = FaultTolerantActorManager(actors)
        self._idle: deque[int] = deque()
        self._failed_pings: Counter[int] = Counter()
        for actor in self._manager.actor_ids():
            self._ping(actor)

    def play(
        self, snapshot: Snapshot, units: list[Unit], on_unit: Callable[[Episodes], None]
    ) -> Rollout:
        """All the units' episodes, in the units' order. A lost unit is played again."""
        began_s, cpu_s = time.monotonic(), 0.0
        shared = ray.put(snapshot)
        waiting = deque(range(len(units)))
        played: dict[int, Episodes] = {}
        failures: Counter[int] = Counter()
        while len(played) < len(units):
            while waiting and self._idle:
                index = waiting.popleft()
                self._manager.foreach_actor_async(
                    "play",
                    tag=str(index),
                    kwargs={"snapshot": shared, "unit": units[index]},
                    remote_actor_ids=[self._idle.popleft()],
                )
            # The manager's own wait is for all calls, which would leave a finished actor idle.
            ray.wait(list(self._manager._in_flight_req_to_actor_id), timeout=_PATIENCE_S)
            for call in self._manager.fetch_ready_async_reqs(mark_healthy=True):
                if call.ok:
                    self._idle.append(call.actor_id)
                    if call.tag != _PING:
                        episodes, unit_cpu_s = call.get()
                        played[int(call.tag)] = episodes
                        cpu_s += unit_cpu_s
                        on_unit(episodes)
                    continue
                if call.tag == _PING:
                    # Ray restarts an actor for ever, unless its constructor fails.
                    if isinstance(call.get(), ray.exceptions.ActorDiedError):
                        self._failed_pings[call.actor_id] += 1
                        if self._failed_pings[call.actor_id] >= _ATTEMPTS:
                            raise explain(call.get(), "starting a rollout actor")
                    time.sleep(_PAUSE_S)
                else:
                    failures[int(call.tag)] += 1
                    if failures[int(call.tag)] >= _ATTEMPTS:
                        raise explain(call.get(), "a unit of episodes")
                    say(f"a rollout actor lost unit {call.tag}; it will be played again")
                    waiting.appendleft(int(call.tag))
                self._ping(call.actor_id)
        episodes = Episodes.join([played[index] for index in range(len(units))])
        return Rollout(episodes, time.monotonic() - began_s, cpu_s)

    def close(self) -> None:
        self._manager.clear()

    def _ping(self, actor: int) -> None:
        self._manager.foreach_actor_async(
            "ping", tag=_PING, remote_actor_ids=[actor], healthy_only=False
        )
