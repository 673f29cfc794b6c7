"""Share a cluster between a sweep's members. Each is a driver in a process of its own."""

import json
import queue
import subprocess
import sys
import threading
from contextlib import suppress

import ray

from flywill.cluster.capacity import can_grow, cores, require, uses_gpu
from flywill.cluster.cores import usable_cores
from flywill.cluster.session import LEARNERS_SHARING_A_GPU, Placement
from flywill.cluster.sweep_plan import Member
from flywill.progress import say

_MEMBER_PROGRAM = "flywill.api.sweep_member"
_DRIVERS_PER_CORE = 2
"""Of the machine that runs the sweep, where each member's driver takes up to 2 GB."""
_DECISIONS_PER_ACTOR, _MOST_ACTORS = 200, 64
"""Of a rollout. With more actors than this, a member mostly waits for its learner."""


def run_members(members: list[Member], placement: Placement) -> dict[str, str]:
    """The last words of each member that failed."""
    on_gpu = uses_gpu(placement.device)
    require("GPU" if on_gpu else "CPU")
    actors = placement.actors or actors_each(members)
    waiting, failures = members[::-1], {}
    running: dict[str, subprocess.Popen] = {}
    ended: queue.SimpleQueue[tuple[str, int, str]] = queue.SimpleQueue()
    try:
        while waiting or running:
            at_once, share = _division(actors, on_gpu, len(waiting) + len(running))
            while waiting and len(running) < at_once:
                member = waiting.pop()
                own = {"actors": placement.actors or share, "sharing": True}
                running[member.name] = process = _start(member, placement.model_copy(update=own))
                threading.Thread(target=_relay, args=(member.name, process, ended)).start()
            with suppress(queue.Empty):
                name, status, last_line = ended.get(timeout=5)
                running.pop(name).communicate()  # closes its pipes
                if status:
                    failures[name] = last_line if status > 0 else f"ended by signal {-status}"
                left = len(waiting) + len(running)
                say(f"sweep: {name} {'failed' if status else 'is done'}; {left} to go")
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.wait()
    return failures


def actors_each(members: list[Member]) -> int:
    """By decisions, since some drives play many short episodes. Each actor needs a unit of work."""
    useful = (
        min(
            s.rollout.episodes * s.episode_decisions // _DECISIONS_PER_ACTOR,
            len(s.rollout.units(1)),
        )
        for s in (member.settings for member in members)
    )
    return min(_MOST_ACTORS, max(1, *useful))


def _division(actors: int, on_gpu: bool, unfinished: int) -> tuple[int, int]:
    """How many members run at once, and the actors of each."""
    present, most = cores(), min(unfinished, _DRIVERS_PER_CORE * usable_cores())
    if can_grow():  # one more than fits, whose requests make the cluster grow
        return min(most, present // actors + 1), actors
    at_once = min(most, round(present / actors))
    if on_gpu:
        at_once = min(at_once, LEARNERS_SHARING_A_GPU * int(ray.cluster_resources().get("GPU", 0)))
    return max(1, at_once), max(1, present // max(1, at_once))


def _start(member: Member, placement: Placement) -> subprocess.Popen:
    place = placement.model_dump() | {"address": ray.get_runtime_context().gcs_address}
    process = subprocess.Popen(
        [sys.executable, "-m", _MEMBER_PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    work = {"run": member.run, "train": member.train, "assays": member.assays, "place": place}
    print(json.dumps(work, default=str), file=process.stdin, flush=True)
    return process


def _relay(name: str, process: subprocess.Popen, ended: queue.SimpleQueue) -> None:
    last_line = ""
    for line in process.stdout or ():
        last_line = line.rstrip() or last_line
        with suppress(OSError):  # nobody is reading our output, but the member's must be drained
            say(f"[{name}] {line.rstrip()}")
    ended.put((name, process.wait(), last_line))
