"""Spread plain function calls over Ray tasks."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import ray

from flywill.cluster.capacity import cores_to_ask_for, require, uses_gpu, wait_for_one
from flywill.cluster.cores import usable_cores
from flywill.cluster.failures import explain
from flywill.errors import FlywillError
from flywill.progress import Progress

_RETRIES = 10
"""For a task whose process or node is lost. Its own errors are not retried."""


# Without max_calls=0, each task on a GPU would start a process of its own.
@ray.remote(num_cpus=1, max_retries=_RETRIES, max_calls=0)
def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def submit(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return _call.options(name=name, **options).remote(function, *arguments)


def task_resources(device: str, sharing: int) -> tuple[str, dict[str, float]]:
    """torch's name for the device, and what a task asks for if `sharing` may need one GPU."""
    require("CPU")
    if not uses_gpu(device):
        return "cpu", {}
    require("GPU")
    gpus = ray.cluster_resources()["GPU"]
    return "cuda", {"num_cpus": 0, "num_gpus": 1 / math.ceil(sharing / gpus)}


def result(task: ray.ObjectRef, what: str) -> Any:
    wait_for_one([task], what)
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        raise explain(error, what) from None


def cancel(tasks: Iterable[Any]) -> None:
    """Not the finished ones: cancelling a task just as it ends can abort Ray's driver."""
    if tasks := list(tasks):
        for task in ray.wait(tasks, num_returns=len(tasks), timeout=0.1, fetch_local=False)[1]:
            ray.cancel(task)


def outcomes[Key](
    label: str,
    function: Callable[..., Any],
    calls: Iterable[tuple[Key, tuple]],
    here: bool = False,
    **options: Any,
) -> Generator[tuple[Key, Any], None, None]:
    """Each call's key with its result, or with the error that it met, as the calls finish.

    Calls are taken only as they are needed. `here` keeps them on this machine, with its files.
    """
    if here:
        this_node = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        options |= {"num_cpus": 0, "label_selector": this_node, "max_retries": 1}
    else:
        require("CPU")
    calls, running = iter(calls), dict[ray.ObjectRef, Key]()
    try:
        while True:
            # Twice the cores, so that none idles while the driver writes.
            room = (usable_cores() if here else 2 * cores_to_ask_for()) - len(running)
            for key, arguments in islice(calls, max(0, room)):
                running[submit(label, function, *arguments, **options)] = key
            if not running:
                return
            key = running.pop(task := wait_for_one(list(running), label))
            try:
                outcome = result(task, f"a task of {label}")
            except FlywillError as error:
                outcome = error
            yield key, outcome
    finally:
        cancel(running)


def results[Key](
    label: str,
    function: Callable[..., Any],
    calls: Iterable[tuple[Key, tuple]],
    progress: Progress,
    **options: Any,
) -> Iterator[tuple[Key, Any]]:
    """As `outcomes`, but the first error ends them all."""
    with progress, closing(outcomes(label, function, calls, **options)) as finishing:
        for key, outcome in finishing:
            if isinstance(outcome, FlywillError):
                raise outcome
            yield key, outcome
            progress.advance(1)


def fan_out(label: str, function: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
    """The results, in order. An argument that several calls share is stored once."""
    distinct = {id(argument): argument for arguments in calls for argument in arguments}
    stored = {key: ray.put(argument) for key, argument in distinct.items()}
    shared = (tuple(stored[id(argument)] for argument in arguments) for arguments in calls)
    progress = Progress(label, len(calls), unit="tasks")
    found = dict(results(label, function, enumerate(shared), progress))
    return [found[index] for index in range(len(calls))]
