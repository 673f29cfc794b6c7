"""Start a run's learner and rollout actors, with the resources that each should hold."""

import itertools
import math
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import ray

from flywill.agent.agent import Snapshot
from flywill.cluster.capacity import can_grow, cores, cores_to_ask_for, require, uses_gpu
from flywill.cluster.fleet import Fleet
from flywill.cluster.monitoring import Monitor
from flywill.cluster.remote_learner import RemoteLearner
from flywill.cluster.runs import OpenRun
from flywill.cluster.session import LEARNERS_SHARING_A_GPU, Placement
from flywill.cluster.settings import RunSettings
from flywill.cluster.workers import LearnerWorker, RolloutWorker
from flywill.progress import say


@contextmanager
def staffed(
    opened: OpenRun, placement: Placement, monitor: Monitor
) -> Iterator[tuple[RemoteLearner, Fleet, Snapshot]]:
    """With the learner's first snapshot."""
    folder, settings, checkpoint = opened.run.folder, opened.settings, opened.checkpoint
    on_gpu = uses_gpu(placement.device)
    require("GPU" if on_gpu else "CPU")
    learner_cores = 0 if on_gpu or placement.sharing else _cores_for_learner(settings)
    gpus = on_gpu / (LEARNERS_SHARING_A_GPU if placement.sharing else 1)
    most_actors = min(placement.actors or math.inf, len(settings.rollout.units(1)))
    # An actor's name must be new, even after another command in this session.
    numbers, command = itertools.count(), secrets.token_hex(2)

    def start(worker: Any, role: str, *arguments: Any, **resources: float) -> Any:
        label = f"{folder.path.name} {role} {command}-{next(numbers)}"
        return worker.options(name=label, **resources).remote(*arguments)

    def wanted_actors() -> int:
        if placement.actors and can_grow():
            return int(most_actors)
        return int(min(most_actors, max(1, cores_to_ask_for() - learner_cores)))

    state = checkpoint and (checkpoint.snapshot, checkpoint.optimizer)
    start_learner = partial(start, LearnerWorker, "learner", num_gpus=gpus)
    learner = RemoteLearner(start_learner, learner_cores, settings, placement.device, state)
    with closing(learner):
        # Or the actors might leave no room for it, or idle on paid nodes until a GPU is free.
        started = learner.started() if learner_cores or on_gpu else None
        require("CPU")
        start_actor = partial(start, RolloutWorker, "actor", settings, opened.grooming)
        fleet = Fleet(start_actor, wanted_actors, placement.unit_timeout_s, monitor.note_fleet)
        with closing(fleet):
            device, snapshot = started or learner.started()
            actors = f"up to {most_actors}" if can_grow() else wanted_actors()
            say(f"training {settings.drive} in {folder}: {actors} actors, learner on {device}")
            yield learner, fleet, snapshot


def _cores_for_learner(settings: RunSettings) -> int:
    """None if it works while the actors wait, or if a small cluster is better off sharing."""
    largest_node = max(
        int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]
    )
    wanted = min(settings.learner.threads, largest_node)
    return wanted if settings.rollout.overlap and cores() >= 4 * wanted else 0
