"""Run an assay's rollouts as Ray tasks. They stream to the driver, which alone writes files."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import ray

from flywill.cluster.failures import explain
from flywill.evaluation.assay import Assay, Plan, Stretch
from flywill.progress import Progress
from flywill.storage.run import Checkpoint
from flywill.worlds.grooming import Grooming


@ray.remote(num_cpus=1)
def ball_rollout(
    policy: Checkpoint, grooming: Grooming | None, plan: Plan, index: int
) -> Iterator[Stretch]:
    import torch

    from flywill.evaluation.ball_rollout import roll_out
    from flywill.evaluation.pilot import load_trained
    from flywill.worlds.ball import Ball

    torch.set_num_threads(1)
    yield from roll_out(load_trained(policy), Ball(grooming), plan, index)


def record(
    assay: Assay, policy: Checkpoint, grooming: Grooming | None, missing: list[int], total: int
) -> None:
    plan, shared = assay.plan, ray.put(policy.as_milestone())
    done = (total - len(missing)) * plan.decisions
    with ExitStack() as stack:
        progress = stack.enter_context(Progress("assay", total * plan.decisions, done))
        running: dict[Any, Any] = {}
        # Not the finished ones: cancelling a task just as it ends can abort Ray's driver.
        stack.callback(lambda: list(map(ray.cancel, running)))
        for index in missing:
            task = ball_rollout.options(name=f"ball rollout {index}").remote(
                shared, grooming, plan, index
            )
            files = stack.enter_context(ExitStack())
            running[task] = files, files.enter_context(assay.recorder(index))

        while running:
            (task,), _ = ray.wait(list(running))
            files, append = running[task]
            try:
                stretch = ray.get(next(task))
            except StopIteration:
                files.close()
                del running[task]
            except ray.exceptions.RayError as error:
                raise explain(error, "a ball rollout") from None
            else:
                append(stretch)
                progress.advance(len(stretch.activity))
