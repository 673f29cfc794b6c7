"""Real Ray clusters on loopback. They contact nothing, and end by process id."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml
from support.commands import alive, end, wait_until

from flywill.cluster.session import LOCAL_ONLY

RAY = str(Path(sys.executable).with_name("ray"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def descendants(process, text):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if text in " ".join(child.cmdline()):
                found.append(child)
    return found


class Cluster(NamedTuple):
    head: psutil.Popen
    environment: dict
    """With which a command joins this cluster."""
    home: Path
    dashboard: str
    metrics: str

    def worker_nodes(self):
        raylets = descendants(self.head, "raylet/raylet")
        return [raylet for raylet in raylets if alive(raylet) and raylet.ppid() != self.head.pid]

    def job(self, verb, *arguments):
        return [RAY, "job", verb, "--address", self.dashboard, *map(str, arguments)]


@contextmanager
def cluster(head_cores=0, most_workers=0):
    """With workers, of one core each, the autoscaler's fake provider starts and ends them."""
    port, dashboard, metrics, agent, client = (free_port() for _ in range(5))
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        home = Path(folder)
        (home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks which cloud this is
        environment = os.environ | LOCAL_ONLY
        environment |= {"HOME": folder, "RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        environment["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", f"{Path.home()}/.cache")
        options = {
            "port": port,
            "dashboard-port": dashboard,
            "metrics-export-port": metrics,
            "dashboard-agent-listen-port": agent,
            "ray-client-server-port": client,
            "node-ip-address": "127.0.0.1",
            "dashboard-host": "127.0.0.1",
            "num-cpus": head_cores,
            "object-store-memory": 10**9,
        }
        own = {"RAY_metrics_report_interval_ms": "1000"}
        if most_workers:
            options["autoscaling-config"] = config = home / "autoscaler.yaml"
            config.write_text(yaml.safe_dump(_autoscaler(port, most_workers)))
            own |= {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
            own |= {"RAY_health_check_period_ms": "1000"}
        flags = [f"--{name}={value}" for name, value in options.items()]
        with (log := home / "head.log").open("w") as output:
            head = psutil.Popen(
                [RAY, "start", "--head", "--block", *flags],
                env=environment | own | {"PYTHONUNBUFFERED": "1"},
                cwd=home,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            wait_until(lambda: "runtime started" in log.read_text(), head)
            joining = environment | {"RAY_ADDRESS": f"127.0.0.1:{port}"}
            yield Cluster(
                head, joining, home, f"http://127.0.0.1:{dashboard}", f"127.0.0.1:{metrics}"
            )
        finally:
            end(head)
            head.wait()


def _autoscaler(port, most_workers):
    switches = "use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"
    worker = {"resources": {"CPU": 1, "object_store_memory": 500_000_000}, "min_workers": 0}
    return {
        "cluster_name": "test",
        "max_workers": most_workers,
        "idle_timeout_minutes": 0.1,
        "provider": {"type": "fake_multinode", "gcs_address": f"127.0.0.1:{port}"}
        | dict.fromkeys(switches, True),
        "auth": {},
        "head_node_type": "ray.head.default",
        "available_node_types": {
            "ray.head.default": {"resources": {"CPU": 0}, "node_config": {}, "max_workers": 0},
            "worker": worker | {"node_config": {}, "max_workers": most_workers},
        },
        "upscaling_speed": 10,
        "docker": {},
        "file_mounts": {},
        **{
            f"{kind}_commands": []
            for kind in ("initialization", "setup", "head_setup", "worker_setup")
        },
        "head_start_ray_commands": [],
        "worker_start_ray_commands": [],
        "cluster_synced_files": [],
    }
