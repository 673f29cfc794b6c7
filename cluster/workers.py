"""The actors and the learner as Ray actors.

Their imports wait until they are built, so that each process loads only what it needs.
"""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import ray

from flywill.cluster.settings import RunSettings
from flywill.errors import FlywillError
from flywill.storage.bundle import Arrays
from flywill.storage.run import Metrics
from flywill.worlds.grooming import Grooming

if TYPE_CHECKING:
    from flywill.actors.units import Unit
    from flywill.agent.episodes import Episodes


@ray.remote(num_cpus=1)
class RolloutWorker:
    def __init__(self, settings: RunSettings, grooming: Grooming | None) -> None:
        import torch

        torch.set_num_threads(1)
        self._grooming = grooming
        self._adopt(settings)

    def _adopt(self, settings: RunSettings) -> None:
        from flywill.actors.actor import RolloutActor
        from flywill.worlds.arena import Arena

        self._settings = settings
        self._actor = RolloutActor(settings, settings.seed, lambda: Arena(settings, self._grooming))

    def play(self, snapshot: Arrays, unit: "Unit") -> tuple["Episodes", float]:
        """The episodes, and the CPU seconds they took."""
        if unit.exact and self._settings.physics != "exact":
            self._adopt(self._settings.model_copy(update={"physics": "exact"}))
        began_s = time.thread_time()
        with self._settings.explaining_errors():
            return self._actor.play(snapshot, unit), time.thread_time() - began_s

    # RLlib's actor manager reaches an actor through these two.

    def ping(self) -> None:
        pass

    def apply(self, func: Callable[..., Any], **kwargs: Any) -> Any:
        return func(self, **kwargs)


@ray.remote
class LearnerWorker:
    def start(
        self, settings: RunSettings, device: str, state: tuple[Arrays, Arrays] | None
    ) -> tuple[str, Arrays]:
        """The device in use, and the first snapshot."""
        import torch

        from flywill.learners.learner import Learner

        has_gpu = bool(ray.get_gpu_ids()) and torch.cuda.is_available()
        if device == "cuda" and not has_gpu:
            raise FlywillError("torch cannot use the GPU: install its CUDA build, or drop --device")
        self._learner = Learner(settings, settings.seed, "cuda" if has_gpu else "cpu")
        self._settings = settings
        if state is not None:
            self._learner.restore(*state)
        return self._learner.device, self._learner.snapshot()

    def learn(self, episodes: "Episodes", rollout: int) -> tuple[Arrays, Arrays, Metrics]:
        """The new snapshot, optimiser state and metrics. Rollout 0 is the warm-up."""
        metrics, began_s, began_cpu_s = {}, time.monotonic(), time.process_time()
        with self._settings.explaining_errors():
            if rollout:
                lagged = self._settings.rollout.overlap and rollout > 1
                metrics = self._learner.update(episodes, rollout, lagged)
                metrics["time/learn_s"] = time.monotonic() - began_s
                metrics["time/learner_cpu_s"] = time.process_time() - began_cpu_s
            else:
                self._learner.warm_up(episodes)
        return self._learner.snapshot(), self._learner.optimizer_state(), metrics
