"""Run an assay's rollouts as chains of short Ray tasks. The driver alone writes files.

Each task hands the fly's whole state to the next, so a lost node costs one stretch.
"""

from contextlib import ExitStack
from typing import Any

import ray

from flywill.cluster.capacity import cores_to_ask_for, require, wait_for_one
from flywill.cluster.fan_out import cancel, result, submit
from flywill.cluster.monitoring import Monitor
from flywill.evaluation.assay import Assay, Plan, Stretch
from flywill.progress import Progress
from flywill.storage.run import Checkpoint
from flywill.worlds.grooming import Grooming

STRETCH_DECISIONS = 300
"""Half a simulated minute."""


def record(
    assay: Assay,
    policy: Checkpoint,
    grooming: Grooming | None,
    missing: list[int],
    total: int,
    run_name: str,
) -> None:
    require("CPU")
    plan, waiting, divergences = assay.plan, missing[::-1], 0
    shared, monitor = (ray.put(policy.policy_alone()), grooming, plan), Monitor(run_name)
    done = (total - len(missing)) * plan.decisions
    with monitor, ExitStack() as stack:
        progress = stack.enter_context(Progress("assay", total * plan.decisions, done))
        running: dict[ray.ObjectRef, tuple[int, ExitStack, Any]] = {}
        stack.callback(cancel, running)

        def go_on(index: int, place: object) -> ray.ObjectRef:
            arguments = *shared, index, place, STRETCH_DECISIONS
            return submit(f"{run_name} ball rollout {index}", _walk, *arguments)

        while waiting or running:
            at_once = rollouts_at_once(len(waiting) + len(running), cores_to_ask_for())
            while waiting and len(running) < at_once:
                index, files = waiting.pop(), stack.enter_context(ExitStack())
                running[go_on(index, None)] = (
                    index,
                    files,
                    files.enter_context(assay.recorder(index)),
                )
            index, files, append = running.pop(task := wait_for_one(list(running), "the assay"))
            stretch, place = result(task, "a ball rollout")
            if place is not None:
                running[go_on(index, place)] = index, files, append
            append(stretch)
            if place is None:
                files.close()
            # Not to_numpy, which imports pandas, and swallows a Ctrl-C while it does.
            divergences += sum(stretch.activity["diverged"].to_pylist())
            monitor.set("physics_failures", divergences, stage="assay")
            progress.advance(len(stretch.activity))


def rollouts_at_once(unfinished: int, cores: int) -> int:
    """One a core, because an interrupted assay keeps only its whole rollouts.

    The last few take turns instead, or nine rollouts would keep eight cores for twice as long.
    """
    return unfinished if unfinished < 2 * cores else cores


def _walk(
    policy: Checkpoint,
    grooming: Grooming | None,
    plan: Plan,
    index: int,
    place: Any,
    decisions: int,
) -> tuple[Stretch, object]:
    import torch

    from flywill.evaluation.ball_rollout import BallRollout
    from flywill.evaluation.pilot import load_trained
    from flywill.worlds.ball import Ball

    torch.set_num_threads(1)
    rollout = BallRollout(load_trained(policy), Ball(grooming), plan, index, place)
    return rollout.walk(decisions), rollout.place()
