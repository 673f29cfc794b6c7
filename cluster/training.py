"""The training loop: collect a rollout, learn from it, save, and repeat."""

import itertools
import math
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import ray

from flywill.agent.snapshot import Snapshot
from flywill.cluster.capacity import can_grow, cores, cores_to_ask_for, require, uses_gpu
from flywill.cluster.fleet import Fleet, Rollout
from flywill.cluster.metrics import episode_metrics, summary
from flywill.cluster.monitoring import Monitor
from flywill.cluster.remote_learner import RemoteLearner
from flywill.cluster.runs import OpenRun
from flywill.cluster.session import LEARNERS_SHARING_A_GPU, Placement
from flywill.cluster.settings import RunSettings
from flywill.cluster.workers import LearnerWorker, RolloutWorker
from flywill.progress import Progress, say
from flywill.storage.run import Checkpoint, Metrics
from flywill.storage.tensorboard import tensorboard_log


def train(opened: OpenRun, placement: Placement) -> None:
    run, settings, grooming, own_skills, checkpoint, metrics = opened
    on_gpu, name = uses_gpu(placement.device), run.folder.path.name
    require("GPU" if on_gpu else "CPU")
    learner_cores = 0 if on_gpu or placement.sharing else _cores_for_learner(settings)
    gpus, monitor = on_gpu / (LEARNERS_SHARING_A_GPU if placement.sharing else 1), Monitor(name)
    most_actors = min(placement.actors or math.inf, len(settings.rollout.units(1)))
    # An actor's name must be new, even after another command in this session.
    numbers, command = itertools.count(), secrets.token_hex(2)

    def start(worker: Any, role: str, *arguments: Any, **resources: float) -> Any:
        label = f"{name} {role} {command}-{next(numbers)}"
        return worker.options(name=label, **resources).remote(*arguments)

    def wanted_actors() -> int:
        if placement.actors and can_grow():
            return int(most_actors)
        return int(min(most_actors, max(1, cores_to_ask_for() - learner_cores)))

    with monitor, ExitStack() as stack:
        state = checkpoint and (checkpoint.snapshot, checkpoint.optimizer)
        start_learner = partial(start, LearnerWorker, "learner", num_gpus=gpus)
        learner = RemoteLearner(start_learner, learner_cores, settings, placement.device, state)
        stack.callback(learner.close)
        # Or the actors might leave no room for it, or idle on paid nodes until a GPU is free.
        started = learner.started() if learner_cores or on_gpu else None
        require("CPU")
        start_actor = partial(start, RolloutWorker, "actor", settings, grooming)
        fleet = Fleet(start_actor, wanted_actors, placement.unit_timeout_s, monitor.note_fleet)
        stack.callback(fleet.close)
        device, snapshot = started or learner.started()
        actors = f"up to {most_actors}" if can_grow() else wanted_actors()
        say(f"training {settings.drive} in {run.folder}: {actors} actors, learner on {device}")
        run.save_settings(settings.to_values())  # a larger budget counts only from here

        if checkpoint is None:
            checkpoint = _warm_up(settings, snapshot, fleet, learner)
            checkpoint = checkpoint._replace(own_skills=own_skills)
            run.save(checkpoint, metrics)

        log = stack.enter_context(tensorboard_log(run, metrics))
        progress = stack.enter_context(Progress("train", settings.decisions, checkpoint.decisions))

        def record(checkpoint: Checkpoint, row: Metrics) -> None:
            began_s = time.monotonic()
            metrics.append(row)
            run.save(checkpoint, metrics)
            log(row)
            monitor.note_rollout(metrics, time.monotonic() - began_s)
            say(summary(row))

        # The actors play on while a checkpoint is written.
        writer, written = stack.enter_context(ThreadPoolExecutor(1)), None
        for update in _updates(settings, checkpoint, fleet, learner, progress):
            if written:
                written.result()
            written = writer.submit(record, *update)
        if written:
            written.result()


def _cores_for_learner(settings: RunSettings) -> int:
    """None if it works while the actors wait, or if a small cluster is better off sharing."""
    largest_node = max(
        int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]
    )
    wanted = min(settings.learner.threads, largest_node)
    return wanted if settings.rollout.overlap and cores() >= 4 * wanted else 0


def _warm_up(
    settings: RunSettings, snapshot: Snapshot, fleet: Fleet, learner: RemoteLearner
) -> Checkpoint:
    with Progress("warm-up", settings.rollout.warmup_episodes, unit="episodes") as progress:
        played = fleet.play(
            snapshot, settings.rollout.units(0), lambda unit: progress.advance(len(unit.lengths))
        )
    learner.begin_update(played.episodes, 0)
    snapshot, optimizer, _ = learner.finish_update()
    return Checkpoint(0, 0, settings.to_values(), snapshot, optimizer, lagged={})


def _updates(
    settings: RunSettings,
    checkpoint: Checkpoint,
    fleet: Fleet,
    learner: RemoteLearner,
    progress: Progress,
) -> Iterator[tuple[Checkpoint, Metrics]]:
    """The state and the metrics after each rollout, until the budget is met."""

    def play(snapshot: Snapshot, rollout: int) -> Rollout:
        units = settings.rollout.units(rollout)
        return fleet.play(snapshot, units, lambda unit: progress.advance(unit.decisions))

    overlap, ahead, began_s = settings.rollout.overlap, None, time.monotonic()
    while checkpoint.decisions < settings.decisions:
        rollout = checkpoint.rollouts + 1
        played = ahead or play(checkpoint.lagged or checkpoint.snapshot, rollout)
        decisions = checkpoint.decisions + played.episodes.decisions
        learning_from_s = time.monotonic()
        learner.begin_update(played.episodes, rollout)
        if overlap and decisions < settings.decisions:
            ahead = play(checkpoint.snapshot, rollout + 1)
        snapshot, optimizer, learnt = learner.finish_update()

        lagged = checkpoint.snapshot if overlap else {}
        checkpoint = Checkpoint(
            rollout,
            decisions,
            settings.to_values(),
            snapshot,
            optimizer,
            lagged,
            checkpoint.own_skills,
        )
        # With overlap, a rollout takes as long as the slower of its two halves.
        ended_s = time.monotonic()
        spent_s = max(played.wall_s, ended_s - learning_from_s) if overlap else ended_s - began_s
        row = {
            "rollout": rollout,
            "decisions": decisions,
            **episode_metrics(played.episodes),
            **learnt,
            "time/collect_s": played.wall_s,
            "time/actor_cpu_s": played.actor_cpu_s,
            "time/decisions_per_s": played.episodes.decisions / spent_s,
        }
        began_s = ended_s
        yield checkpoint, row
