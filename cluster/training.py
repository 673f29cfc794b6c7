"""The training loop: collect a rollout, learn from it, save, and repeat."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import ray

from flywill.agent.snapshot import Snapshot
from flywill.cluster.failures import explain
from flywill.cluster.fleet import Fleet, Rollout
from flywill.cluster.metrics import episode_metrics, summary
from flywill.cluster.runs import OpenRun
from flywill.cluster.session import PRIVATE_CLUSTER, Placement
from flywill.cluster.settings import RunSettings
from flywill.cluster.workers import LearnerWorker, RolloutWorker
from flywill.errors import FlywillError
from flywill.progress import Progress, say
from flywill.storage.run import Checkpoint, Metrics
from flywill.storage.tensorboard import tensorboard_log


def train(opened: OpenRun, placement: Placement) -> None:
    run, settings, grooming, own_skills, checkpoint, metrics = opened
    resources, device = ray.cluster_resources(), placement.device
    if device == "cuda" and not resources.get("GPU"):
        raise FlywillError("Ray found no GPU: drop --device to learn on the CPU")
    cores = max(1, int(resources.get("CPU", 0)))
    gpus = int(device != "cpu" and resources.get("GPU", 0) >= 1)
    learner_cores = _cores_for_learner(settings, gpus, cores)
    cores -= learner_cores
    actors = min(placement.actors or cores, len(settings.rollout.units(1)))
    if resources.get(PRIVATE_CLUSTER):
        actors = min(actors, cores)  # it will not grow

    with ExitStack() as stack:
        learner = LearnerWorker.options(num_cpus=learner_cores, num_gpus=gpus).remote()  # type: ignore[attr-defined]
        stack.callback(ray.kill, learner)
        state = checkpoint and (checkpoint.snapshot, checkpoint.optimizer)
        started = learner.start.remote(settings, device, state)
        if learner_cores:
            _from_learner(started)  # or the actors might leave no node with room for it
        fleet = Fleet([RolloutWorker.remote(settings, grooming) for _ in range(actors)])  # type: ignore[attr-defined]
        stack.callback(fleet.close)
        device, snapshot = _from_learner(started)
        say(f"training {settings.drive} in {run.folder}: {actors} actors, learner on {device}")
        run.save_settings(settings.to_values())  # a larger budget counts only from here

        if checkpoint is None:
            checkpoint = _warm_up(settings, snapshot, fleet, learner)
            checkpoint = checkpoint._replace(own_skills=own_skills)
            run.save(checkpoint, metrics)

        log = stack.enter_context(tensorboard_log(run, metrics))
        progress = stack.enter_context(Progress("train", settings.decisions, checkpoint.decisions))

        def record(checkpoint: Checkpoint, row: Metrics) -> None:
            metrics.append(row)
            run.save(checkpoint, metrics)
            log(row)
            say(summary(row))

        # The actors play on while a checkpoint is written.
        writer, written = stack.enter_context(ThreadPoolExecutor(1)), None
        for update in _updates(settings, checkpoint, fleet, learner, progress):
            if written:
                written.result()
            written = writer.submit(record, *update)
        if written:
            written.result()


def _cores_for_learner(settings: RunSettings, gpus: int, cores: int) -> int:
    """None if it works while the actors wait, or if a small cluster is better off sharing."""
    largest_node = max(
        int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]
    )
    wanted = min(1 if gpus else settings.learner.threads, largest_node)
    return wanted if settings.rollout.overlap and cores >= 4 * wanted else 0


def _warm_up(settings: RunSettings, snapshot: Snapshot, fleet: Fleet, learner: Any) -> Checkpoint:
    with Progress("warm-up", settings.rollout.warmup_episodes, unit="episodes") as progress:
        played = fleet.play(
            snapshot, settings.rollout.units(0), lambda unit: progress.advance(len(unit.lengths))
        )
    snapshot, optimizer, _ = _from_learner(learner.learn.remote(played.episodes, 0))
    return Checkpoint(0, 0, settings.to_values(), snapshot, optimizer, lagged={})


def _updates(
    settings: RunSettings, checkpoint: Checkpoint, fleet: Fleet, learner: Any, progress: Progress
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
        learning = learner.learn.remote(played.episodes, rollout)
        if overlap and decisions < settings.decisions:
            ahead = play(checkpoint.snapshot, rollout + 1)
        snapshot, optimizer, learnt = _from_learner(learning)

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


def _from_learner(call: ray.ObjectRef) -> Any:
    try:
        return ray.get(call)
    except ray.exceptions.RayError as error:
        raise explain(error, "the learner") from None
