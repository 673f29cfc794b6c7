"""Spread plain function calls over Ray tasks."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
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
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(label, len(calls), unit="tasks"))
        tasks = [
            _call.options(name=label).remote(function, *(stored[id(a)] for a in arguments))
            for arguments in calls
        ]
        for task in tasks:
            stack.callback(ray.cancel, task)
        for task in tasks:
            try:
                results.append(ray.get(task))
            except ray.exceptions.RayError as error:
                raise explain(error, f"a task of {label}") from None
            progress.advance(1)
    return results
