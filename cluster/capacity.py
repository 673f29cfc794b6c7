"""What the cluster has, and what it could get."""

import json
import math
import time
from pathlib import Path
from typing import Any

import ray
import yaml
from ray._private.ray_constants import DEBUG_AUTOSCALING_STATUS
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.autoscaler.v2.utils import is_autoscaler_v2
from ray.experimental.internal_kv import _internal_kv_get
from ray.util.placement_group import placement_group, remove_placement_group

from flywill.cluster.session import PRIVATE_CLUSTER
from flywill.errors import FlywillError
from flywill.progress import say

PATIENCE_S = 60
"""For a node to join, or for the autoscaler to begin launching one."""
_LONGEST_LAUNCH_S = 1800
_FEWEST_SPARE_CORES = 16


def cores() -> int:
    return int(ray.cluster_resources().get("CPU", 0))


def can_grow() -> bool:
    """Whether an autoscaler is at work. A fixed cluster's stand-in names node types after nodes."""
    if PRIVATE_CLUSTER in ray.cluster_resources():
        return False
    if is_autoscaler_v2():
        return True
    return any(not kind.startswith("node_") for kind in _v1_report().get("active_nodes", ()))


def cores_to_ask_for() -> int:
    """The autoscaler follows requests that wait, so under one we ask for twice what there is."""
    present = cores()
    return present + max(present, _FEWEST_SPARE_CORES) if can_grow() else max(1, present)


def uses_gpu(device: str) -> bool:
    """`auto` also counts the GPUs that Ray's cluster launcher would start."""
    if device != "auto":
        return device == "cuda"
    launcher = Path.home() / "ray_bootstrap_config.yaml"
    config = yaml.safe_load(launcher.read_text()) if can_grow() and launcher.exists() else {}
    kinds = config.get("available_node_types", {}).values()
    on_call = any(k.get("resources", {}).get("GPU") and k.get("max_workers") for k in kinds)
    return on_call or "GPU" in ray.cluster_resources()


def require(resource: str) -> None:
    """Return once the cluster has a CPU or a GPU, or refuse if none is on its way."""
    if resource in (present := ray.cluster_resources()):
        return
    next_step = "drop --device to use the CPU" if resource == "GPU" else "add a node with cores"
    refusal = FlywillError(f"Ray has no {resource}, and is not getting one: {next_step}")
    if PRIVATE_CLUSTER in present:
        raise refusal
    demand, began_s = placement_group([{resource: 1}]), time.monotonic()
    hopeful_s, told_s = began_s, -math.inf
    try:
        while resource not in ray.cluster_resources():
            now_s, launches = time.monotonic(), _launches()
            hopeful_s = now_s if launches else hopeful_s
            if now_s - hopeful_s > PATIENCE_S or now_s - began_s > _LONGEST_LAUNCH_S:
                raise refusal
            if now_s - told_s > PATIENCE_S:
                told_s = now_s
                say(", ".join([f"waiting for a node with a {resource}", *launches]))
            time.sleep(0.5)
    finally:
        remove_placement_group(demand)


def wait_for_one(calls: list[Any], what: str) -> Any:
    """The first to finish. A wait for resources is never silent."""
    waited_s = 0
    while not (ready := ray.wait(calls, timeout=waited_s or PATIENCE_S, fetch_local=False)[0]):
        waited_s += waited_s or PATIENCE_S
        say(f"no answer from {what} for {waited_s / 60:.0f} min: {shortage()}")
    return ready[0]


def shortage() -> str:
    present, free = ray.cluster_resources(), ray.available_resources()
    kinds = "CPU", *({"GPU"} & present.keys())
    return " and ".join(f"{free.get(k, 0):g} of {present.get(k, 0):g} {k}s are free" for k in kinds)


def _launches() -> list[str]:
    """What the autoscaler is trying. A failed launch, such as of a spot node, is tried again."""
    if is_autoscaler_v2():
        status = vars(get_cluster_status(ray.get_runtime_context().gcs_address))
    else:
        status = _v1_report()
    kinds = "pending_launches", "pending_nodes", "failed_launches"
    return [f"{len(status[kind])} {kind.replace('_', ' ')}" for kind in kinds if status.get(kind)]


def _v1_report() -> dict[str, Any]:
    status = json.loads(_internal_kv_get(DEBUG_AUTOSCALING_STATUS) or "{}")
    return status.get("autoscaler_report", {})
