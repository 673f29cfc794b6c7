"""The learner's actor. If it is lost, another goes on from the same state."""

from collections.abc import Callable
from typing import Any

import ray

from flywill.agent.episodes import Episodes
from flywill.cluster.capacity import wait_for_one
from flywill.cluster.failures import explain, is_loss
from flywill.cluster.settings import RunSettings
from flywill.progress import say
from flywill.storage.bundle import Arrays
from flywill.storage.run import Metrics

_ATTEMPTS = 3


class RemoteLearner:
    def __init__(
        self,
        start_actor: Callable[..., Any],
        cores: int,
        settings: RunSettings,
        device: str,
        state: tuple[Arrays, Arrays] | None,
    ) -> None:
        """`state` is a snapshot and the optimiser's moments, or None for a new run."""
        self._start_actor, self._arguments, self._state = start_actor, (settings, device), state
        self._update: tuple[ray.ObjectRef, int] | None = None
        self._start(cores)

    def started(self) -> tuple[str, Arrays]:
        """The device in use, and the first snapshot."""
        return self._answer()

    def begin_update(self, episodes: Episodes, rollout: int) -> None:
        self._update = ray.put(episodes), rollout
        self._calls.append(self._actor.learn.remote(*self._update))

    def finish_update(self) -> tuple[Arrays, Arrays, Metrics]:
        snapshot, optimizer, metrics = self._answer()
        self._state, self._update = (snapshot, optimizer), None
        return snapshot, optimizer, metrics

    def close(self) -> None:
        ray.kill(self._actor)

    def _start(self, cores: int) -> None:
        self._actor = self._start_actor(num_cpus=cores)
        self._calls = [self._actor.start.remote(*self._arguments, self._state)]
        if self._update:
            self._calls.append(self._actor.learn.remote(*self._update))

    def _answer(self) -> Any:
        attempts = 1
        while True:
            try:
                answers = [ray.get(wait_for_one([call], "the learner")) for call in self._calls]
            except ray.exceptions.RayError as error:
                if not is_loss(error) or attempts == _ATTEMPTS:
                    raise explain(error, "the learner") from None
                say("the learner was lost; another will go on from its last update")
                attempts += 1
                self.close()
                self._start(cores=0)  # the actors may hold all that are left
            else:
                self._calls = []
                return answers[-1]
