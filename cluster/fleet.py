"""Keep rollout actors running, and hand out units of work to whichever are ready."""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.rllib.utils.actor_manager import CallResult, FaultTolerantActorManager

from flywill.actors.units import Unit
from flywill.agent.agent import Snapshot
from flywill.agent.episodes import Episodes
from flywill.cluster.capacity import PATIENCE_S, shortage
from flywill.cluster.failures import explain, is_loss
from flywill.progress import say

_REVIEW_EVERY_S = 1
_MOST_ERRORS, _MOST_LOSSES = 3, 8
"""Of one unit. A loss is more often the node's fault than the unit's."""
_FIRST_TIMEOUT_S, _SHORTEST_TIMEOUT_S = 1800, 120
_PING = "ping"

# We report each failure ourselves, in one line.
logging.getLogger("ray.rllib.utils.actor_manager").setLevel(logging.CRITICAL)


class Rollout(NamedTuple):
    episodes: Episodes
    wall_s: float
    actor_cpu_s: float


class _Job(NamedTuple):
    unit: int
    began_s: float


class Fleet:
    """An actor gets work only after it has answered, so none waits on one that is starting."""

    def __init__(
        self,
        start_actor: Callable[[], Any],
        wanted: Callable[[], int],
        timeout_s: float | None = None,
        on_review: Callable[[int, int], None] = lambda live, replayed: None,
    ) -> None:
        """`wanted` is asked again every second. A unit that outlasts `timeout_s` has hung."""
        self._start_actor, self._wanted, self._on_review = start_actor, wanted, on_review
        self._timeout_s, self._slowest_s = timeout_s, 0.0
        self._manager = FaultTolerantActorManager()
        self._idle: deque[int] = deque()
        self._jobs: dict[int, _Job] = {}
        self._failures: Counter[tuple[int, bool]] = Counter()
        self._waiting: deque[int] = deque()
        self._replayed = 0
        self._failed_starts: set[float] = set()
        self._reviewed_s = self._heard_s = time.monotonic()
        self._grow()

    def play(
        self, snapshot: Snapshot, units: list[Unit], on_unit: Callable[[Episodes], None]
    ) -> Rollout:
        """All the units' episodes, in the units' order. A lost unit is played again."""
        began_s = self._heard_s = time.monotonic()
        shared, played, cpu_s = ray.put(snapshot), dict[int, Episodes](), 0.0
        self._waiting, self._failures = deque(range(len(units))), Counter()
        while len(played) < len(units):
            while self._waiting and self._idle:
                actor, index = self._idle.popleft(), self._waiting.popleft()
                self._jobs[actor] = _Job(index, time.monotonic())
                work = {"snapshot": shared, "unit": units[index]}
                self._manager.foreach_actor_async("play", kwargs=work, remote_actor_ids=[actor])
            for call in self._answers():
                if not call.ok:
                    self._note_failure(call.actor_id, call.get())
                    continue
                self._idle.append(call.actor_id)
                self._failed_starts.clear()
                if job := self._jobs.pop(call.actor_id, None):
                    played[job.unit], unit_cpu_s = call.get()
                    cpu_s += unit_cpu_s
                    self._slowest_s = max(self._slowest_s, time.monotonic() - job.began_s)
                    on_unit(played[job.unit])
            if time.monotonic() - self._reviewed_s > _REVIEW_EVERY_S:
                self._review()
        episodes = Episodes.join([played[index] for index in range(len(units))])
        return Rollout(episodes, time.monotonic() - began_s, cpu_s)

    def close(self) -> None:
        self._manager.clear()

    def _answers(self) -> list[CallResult]:
        # The manager's own wait is for all calls, which would leave a finished actor idle.
        if calls := list(self._manager._in_flight_req_to_actor_id):
            ray.wait(calls, timeout=_REVIEW_EVERY_S)
        else:
            time.sleep(_REVIEW_EVERY_S)
        return list(self._manager.fetch_ready_async_reqs())

    def _review(self) -> None:
        now_s = self._reviewed_s = time.monotonic()
        usual_s = max(_SHORTEST_TIMEOUT_S, 10 * self._slowest_s)
        timeout_s = self._timeout_s or (usual_s if self._slowest_s else _FIRST_TIMEOUT_S)
        for actor, job in list(self._jobs.items()):
            # Twice as long each time, in case the unit is merely slow.
            if (spent_s := now_s - job.began_s) > timeout_s * 2 ** self._failures[job.unit, True]:
                self._note_failure(actor, TimeoutError(f"no answer for {spent_s:.0f} s"))
        if self._jobs or self._idle:
            self._heard_s = now_s
        elif now_s - self._heard_s > PATIENCE_S:
            self._heard_s = now_s
            say(f"no rollout actor is ready: {shortage()}")
        self._grow()
        self._on_review(len(self._jobs) + len(self._idle), self._replayed)

    def _grow(self) -> None:
        known = set(self._manager.actor_ids())
        self._manager.add_actors([self._start_actor() for _ in range(self._wanted() - len(known))])
        self._ping([actor for actor in self._manager.actor_ids() if actor not in known])

    def _note_failure(self, actor: int, error: Exception) -> None:
        """The actor is replaced, and its unit goes back to the head of the queue."""
        ray.kill(self._manager.remove_actor(actor))
        if (job := self._jobs.pop(actor, None)) is None:
            self._failed_starts.add(self._reviewed_s)  # a node's actors all fail at one time
            if (getattr(error, "actor_init_failed", False) and not self._slowest_s) or len(
                self._failed_starts
            ) >= _MOST_LOSSES:
                raise explain(error, "starting a rollout actor")
            return
        self._failures[job.unit, lost := is_loss(error)] += 1
        if self._failures[job.unit, lost] >= (_MOST_LOSSES if lost else _MOST_ERRORS):
            raise explain(error, "a unit of episodes")
        say(f"unit {job.unit} was lost ({type(error).__name__}), and will be played again")
        self._waiting.appendleft(job.unit)
        self._replayed += 1
        # The idle actors may have gone with the same node.
        self._ping(list(self._idle))
        self._idle.clear()

    def _ping(self, actors: list[int]) -> None:
        for actor in actors:
            self._manager.foreach_actor_async(_PING, remote_actor_ids=[actor])
