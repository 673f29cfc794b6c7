"""The files for clouds, Kubernetes, SLURM and Docker, checked without any of them."""

import shutil
import subprocess
from pathlib import Path

import pytest
import ray
import yaml
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)
from ray.autoscaler._private.util import prepare_config, validate_config

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "cluster/deploy"


def limits(config):
    """Of each kind of node: its cores, its GPUs, and the fewest that run."""
    return [
        (kind["resources"].get("CPU"), kind["resources"].get("GPU", 0), kind.get("min_workers", 0))
        for kind in config["available_node_types"].values()
    ]


@pytest.mark.parametrize("cloud", ["aws", "gcp"])
def test_ray_accepts_the_launcher(cloud):
    config = prepare_config(yaml.safe_load((DEPLOY / f"{cloud}.yaml").read_text()))
    validate_config(config)
    assert limits(config) == [(0, 0, 0), (0, 1, 0), (16, 0, 0)]
    spot = ["spot" in str(kind).lower() for kind in config["available_node_types"].values()]
    assert spot == [False, False, True]
    assert config["auth_mode"] == "token"
    assert "0.0.0.0" not in str(config)
    assert "ray-wheels" not in str(config)  # the defaults would install a nightly Ray


def test_rays_autoscaler_accepts_the_rayjob():
    spec = yaml.safe_load((DEPLOY / "rayjob.yaml").read_text())["spec"]["rayClusterSpec"]
    names = {"name": "flywill", "namespace": "default"}
    config = _derive_autoscaling_config_from_ray_cr({"metadata": names, "spec": spec})
    assert limits(config) == [(0, 0, 0), (0, 1, 0), (15, 0, 0)]
    assert (spec["rayVersion"], spec["authOptions"]) == (ray.__version__, {"mode": "token"})


def test_compose_publishes_on_loopback_alone_and_mounts_files_that_exist():
    services = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"].values()
    assert {port.split(":")[0] for own in services for port in own.get("ports", ())} == {
        "127.0.0.1"
    }
    mounts = [mount.split(":")[0] for own in services for mount in own.get("volumes", ())]
    assert [(ROOT / "docker" / m).is_file() for m in mounts if m.startswith("./")] == [True] * 4


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_the_scripts_pass_shellcheck():
    assert subprocess.run(["shellcheck", *DEPLOY.glob("*.sh")]).returncode == 0
