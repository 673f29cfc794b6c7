"""How often a large snapshot crosses to a node that has two actors and plays many units."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import psutil
import ray
from ray._private.node import Node
from ray._private.parameter import RayParams

from benchmarks.measure import Figure
from flywill.agent.agent import Agent
from flywill.cluster.fleet import Fleet
from flywill.cluster.session import ray_session
from flywill.cluster.settings import new_settings
from flywill.cluster.workers import RolloutWorker

_ACTORS = 2
_SECOND_NODE = "second_node"


def figures() -> Iterator[Figure]:
    rollout = {"episodes": 12, "episodes_per_unit": 1}
    settings = new_settings(
        {"drive": "max", "preset": "paper", "episode_decisions": 2, "rollout": rollout}
    )
    snapshot, units = Agent(settings).snapshot(), settings.rollout.units(1)
    snapshot_bytes = sum(array.nbytes for array in snapshot.values())
    with ray_session("local"), _second_node():
        remote = RolloutWorker.options(num_cpus=0, resources={_SECOND_NODE: 1})
        fleet = Fleet(lambda: remote.remote(settings, None), lambda: _ACTORS)
        fleet.play(snapshot, units, lambda _: None)  # until both actors have started
        before = _loopback_bytes()
        fleet.play(snapshot, units, lambda _: None)
        sent = _loopback_bytes() - before
        fleet.close()
    yield Figure("A snapshot of max", snapshot_bytes / 1e6, "MB")
    yield Figure("  all traffic for 12 units, over it", sent / snapshot_bytes, "x", at_most=1.1)


@contextmanager
def _second_node() -> Iterator[None]:
    """As `ray.cluster_utils` adds one. It inherits the settings that keep Ray on loopback."""
    home = os.environ["RAY_TMPDIR"]
    parameters = RayParams(
        gcs_address=ray.get_runtime_context().gcs_address,
        node_ip_address="127.0.0.1",
        num_cpus=0,
        resources={_SECOND_NODE: _ACTORS},
        object_store_memory=10**9,
        dashboard_agent_listen_port=0,
        include_log_monitor=False,
        temp_dir=home,
    )
    with patch.dict(os.environ, HOME=home):
        node = Node(parameters, head=False)
    try:
        yield
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=True)


def _loopback_bytes() -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(nic.bytes_sent for name, nic in counters.items() if name.startswith("lo"))
