"""Spread plain function calls over Ray tasks."""

from collections.abc import Callable, Sequence
from typing import Any

import ray

from flywill.cluster.workers import explain
from flywill.progress import Progress


@ray.remote(num_cpus=1)
def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def fan_out(label: str, function: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
    """The results, in order. An argument that several calls share is stored once."""
    distinct = {id(argument): argument for arguments in calls for argument in arguments}
    stored, results = {key: ray.put(argument) for key, argument in distinct.items()}, []
    tasks = [
        _call.options(name=label).remote(function, *(stored[id(a)] for a in arguments))
        for arguments in calls
    ]
    try:
        with Progress(label, len(calls), unit="tasks") as progress:
            for task in tasks:
                results.append(ray.get(task))
                progress.advance(1)
    except ray.exceptions.RayError as error:
        raise explain(error, f"a task of {label}") from None
    finally:
        # Not the finished ones: cancelling a task just as it ends can abort Ray's driver.
        for task in tasks[len(results) + 1 :]:
            ray.cancel(task)
    return results
