"""The training loop: collect a rollout, learn from it, save, and repeat."""

import time
from contextlib import ExitStack
from typing import Any

import ray

from flywill.cluster.fleet import Fleet
from flywill.cluster.metrics import episode_metrics, summary
from flywill.cluster.runs import OpenRun
from flywill.cluster.session import PRIVATE_CLUSTER, Placement
from flywill.cluster.workers import LearnerWorker, RolloutWorker, explain
from flywill.errors import FlywillError
from flywill.progress import Progress, say
from flywill.storage.run import Checkpoint
from flywill.storage.tensorboard import tensorboard_log


def train(opened: OpenRun, placement: Placement) -> None:
    run, settings, grooming, checkpoint, metrics = opened
    resources, device = ray.cluster_resources(), placement.device
    if device == "cuda" and not resources.get("GPU"):
        raise FlywillError("Ray found no GPU: drop --device to learn on the CPU")
    cores = max(1, int(resources.get("CPU", 0)))
    actors = min(placement.actors or cores, len(settings.rollout.units(1)))
    if resources.get(PRIVATE_CLUSTER):
        actors = min(actors, cores)  # it will not grow
    gpus = int(device != "cpu" and resources.get("GPU", 0) >= 1)

    with ExitStack() as stack:
        learner = LearnerWorker.options(num_gpus=gpus).remote()  # type: ignore[attr-defined]
        stack.callback(ray.kill, learner)
        state = checkpoint and (checkpoint.snapshot, checkpoint.optimizer)
        started = learner.start.remote(settings, device, state)
        fleet = Fleet([RolloutWorker.remote(settings, grooming) for _ in range(actors)])  # type: ignore[attr-defined]
        stack.callback(fleet.close)
        device, snapshot = _from_learner(started)
        say(f"training {settings.drive} in {run.folder}: {actors} actors, learner on {device}")

        if checkpoint is None:
            with Progress("warm-up", settings.rollout.warmup_episodes, unit="episodes") as progress:
                episodes = fleet.play(
                    snapshot, settings.rollout.units(0), lambda e: progress.advance(len(e.lengths))
                )
            snapshot, optimizer, _ = _from_learner(learner.learn.remote(episodes, 0))
            checkpoint = Checkpoint(0, 0, settings.to_values(), snapshot, optimizer)
            run.save(checkpoint, metrics)

        log = stack.enter_context(tensorboard_log(run, metrics))
        progress = stack.enter_context(Progress("train", settings.decisions, checkpoint.decisions))
        while checkpoint.decisions < settings.decisions:
            rollout, began_s = checkpoint.rollouts + 1, time.monotonic()
            episodes = fleet.play(
                checkpoint.snapshot,
                settings.rollout.units(rollout),
                lambda unit: progress.advance(unit.decisions),
            )
            collected_s = time.monotonic()
            snapshot, optimizer, learnt = _from_learner(learner.learn.remote(episodes, rollout))
            learnt_s = time.monotonic()

            decisions = checkpoint.decisions + episodes.decisions
            row = {
                "rollout": rollout,
                "decisions": decisions,
                **episode_metrics(episodes),
                **learnt,
                "time/collect_s": collected_s - began_s,
                "time/learn_s": learnt_s - collected_s,
                "time/decisions_per_s": episodes.decisions / (learnt_s - began_s),
            }
            metrics.append(row)
            checkpoint = Checkpoint(rollout, decisions, settings.to_values(), snapshot, optimizer)
            run.save(checkpoint, metrics)
            log(row)
            say(summary(row))


def _from_learner(call: ray.ObjectRef) -> Any:
    try:
        return ray.get(call)
    except ray.exceptions.RayError as error:
        raise explain(error, "the learner") from None
