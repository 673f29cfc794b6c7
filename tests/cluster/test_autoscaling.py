"""Jobs on a head without cores, whose workers come from the autoscaler's fake provider."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pyarrow.parquet as pq
import pytest
from support.clusters import cluster, descendants, end
from support.commands import SMOKE, alive, background, outcome, wait_until

from flywill.cluster.monitoring import GAUGES
from flywill.evaluation.ball_rollout import BallRollout
from flywill.evaluation.pilot import load_trained
from flywill.evaluation.planning import plan_assay
from flywill.evaluation.settings import AssaySettings
from flywill.storage.run import Run
from flywill.worlds.ball import Ball

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def cloud():
    with cluster(most_workers=2) as started:
        yield started


def python(script):
    return [sys.executable, "-c", script]


def scraped(cloud):
    token = {"Authorization": f"Bearer {cloud.environment['RAY_AUTH_TOKEN']}"}
    with urlopen(Request(f"http://{cloud.metrics}/metrics", headers=token)) as response:
        return dict(re.findall(r"^ray_flywill_(\w+)\{.*\} (\S+)$", response.read().decode(), re.M))


def test_a_job_outlives_a_lost_node_and_a_stop_and_gives_its_nodes_back(
    cloud, reference_run, tmp_path
):
    checkout, log = tmp_path / "checkout", tmp_path / "log"
    for part in (ROOT / "flywill").iterdir():
        if part.is_symlink():
            shutil.copytree(part, checkout / part.name)
    shutil.copytree(ROOT / "flywill", checkout / "flywill", symlinks=True)
    with (checkout / "actors/actor.py").open("a") as source:
        source.write(f"\nopen({str(tmp_path / 'edit ran')!r}, 'w').close()\n")
    training = "python", "-m", "flywill", *SMOKE, "--decisions", 64, "--out", "runs/mine"

    def submitted(name):
        options = "--submission-id", name, "--working-dir", checkout, "--"
        return background(
            "submit", *options, *training, log=log, program=cloud.job, env=cloud.environment
        )

    run = cloud.home / "flywill/runs/mine"
    assert not cloud.worker_nodes()
    with submitted("first") as client:
        wait_until(lambda: len(descendants(cloud.head, "ray::RolloutWorker")) == 2, client)
        wait_until(lambda: (run / "checkpoints/000000000016.safetensors").exists(), client)
        driver = descendants(cloud.head, "-m flywill train")[-1]
        driver.suspend()
        nodes = cloud.worker_nodes()
        assert len(nodes) == 2
        for node in nodes:
            end(node)
        driver.resume()
        wait_until(lambda: float(scraped(cloud).get("replayed_units", 0)), client, pause_s=0.5)
        wait_until(lambda: scraped(cloud).keys() == GAUGES.keys(), client, pause_s=0.5)
        wait_until(lambda: (run / "checkpoints/000000000048.safetensors").exists(), client)
        driver.suspend()
        subprocess.run(cloud.job("stop", "first"), env=cloud.environment, check=True)
        wait_until(lambda: not alive(driver))
    assert outcome(run)[0] < 64

    with submitted("second") as client:
        assert client.wait(300) == 0, log.read_text()
    assert outcome(run) == outcome(reference_run)
    assert (tmp_path / "edit ran").exists()
    wait_until(lambda: not cloud.worker_nodes(), pause_s=0.5)


def test_an_assay_that_loses_its_node_records_the_same(cloud, run, tmp_path):
    script = f"""
import flywill, flywill.cluster.assays as assays
from flywill.progress import Progress
assays.STRETCH_DECISIONS = 20
Progress.advance = lambda self, amount: print("stretch", amount, flush=True)
flywill.assay({str(run)!r}, rollouts=1, minutes=0.1)
"""
    log = tmp_path / "log"
    with background(script, log=log, program=python, env=cloud.environment) as driver:
        wait_until(lambda: "stretch 20" in log.read_text(), driver)
        (node,) = (n for n in cloud.worker_nodes() if descendants(n, "ball rollout 0"))
        end(node)
        assert driver.wait(300) == 0, log.read_text()
    assert log.read_text().count("stretch 20") == 3

    policy = Run(run).latest()
    plan, _ = plan_assay(policy, AssaySettings(minutes=0.1))
    unbroken = BallRollout(load_trained(policy), Ball(), plan, 0).walk(60)
    (ball,), (activity,) = (run.glob(f"assays/*/*.{kind}.parquet") for kind in unbroken._fields)
    assert pq.read_table(ball) == unbroken.ball
    assert pq.read_table(activity)["action"] == unbroken.activity["action"]


def test_a_gpu_that_will_never_come_is_refused(cloud, tmp_path):
    script = f"""
import sys, flywill.cli, flywill.cluster.capacity as capacity
capacity.PATIENCE_S = 3
sys.exit(flywill.cli.main(["train", "--preset=smoke", "--device=cuda", "--out={tmp_path}"]))
"""
    done = subprocess.run(python(script), env=cloud.environment, capture_output=True, text=True)
    assert (done.returncode, "Ray has no GPU, and is not getting one" in done.stderr) == (2, True)


def test_grafana_draws_every_metric():
    panels = json.loads((ROOT / "docker/grafana/flywill.json").read_text())["panels"]
    queries = " ".join(target["expr"] for panel in panels for target in panel["targets"])
    assert set(re.findall(r"ray_flywill_(\w+)", queries)) == GAUGES.keys()
