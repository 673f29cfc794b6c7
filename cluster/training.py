"""The training loop: collect a rollout, learn from it, save, and repeat."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from flywill.agent.agent import Snapshot
from flywill.cluster.fleet import Fleet, Rollout
from flywill.cluster.metrics import episode_metrics, summary
from flywill.cluster.monitoring import Monitor
from flywill.cluster.remote_learner import RemoteLearner
from flywill.cluster.runs import OpenRun
from flywill.cluster.session import Placement
from flywill.cluster.settings import RunSettings
from flywill.cluster.staffing import staffed
from flywill.progress import Progress, say
from flywill.storage.run import Checkpoint, Metrics
from flywill.storage.tensorboard import tensorboard_log


def train(opened: OpenRun, placement: Placement) -> None:
    run, settings, _, own_skills, checkpoint, metrics = opened
    with Monitor(run.folder.path.name) as monitor, ExitStack() as stack:
        learner, fleet, snapshot = stack.enter_context(staffed(opened, placement, monitor))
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

    def play(snapshot: Snapshot, rollout: int, decisions_before: int) -> Rollout:
        units = settings.rollout.units(rollout, settings.has_turned_exact(decisions_before))
        return fleet.play(snapshot, units, lambda unit: progress.advance(unit.decisions))

    overlap, ahead, began_s = settings.rollout.overlap, None, time.monotonic()
    while checkpoint.decisions < settings.decisions:
        rollout = checkpoint.rollouts + 1
        played = ahead or play(
            checkpoint.lagged or checkpoint.snapshot, rollout, checkpoint.decisions
        )
        decisions = checkpoint.decisions + played.episodes.decisions
        learning_from_s = time.monotonic()
        learner.begin_update(played.episodes, rollout)
        if overlap and decisions < settings.decisions:
            ahead = play(checkpoint.snapshot, rollout + 1, decisions)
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
