"""A head without cores, whose workers come from the autoscaler's fake provider."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from support.clusters import cluster, descendants
from support.commands import SMOKE, background, end, outcome, wait_until

from flywill.evaluation.ball_rollout import BallRollout
from flywill.evaluation.pilot import load_trained
from flywill.evaluation.planning import plan_assay
from flywill.evaluation.settings import AssaySettings
from flywill.storage.run import Run
from flywill.worlds.ball import Ball


@pytest.fixture(scope="module")
def cloud():
    with cluster(most_workers=2) as started:
        yield started


def python(script):
    return [sys.executable, "-c", script]


def test_a_run_grows_from_no_nodes_loses_them_and_gives_them_back(cloud, reference_run, tmp_path):
    run, log = tmp_path / "run", tmp_path / "log"
    assert not cloud.worker_nodes()
    with background(
        *SMOKE, "--decisions", 64, "--out", run, log=log, env=cloud.environment
    ) as driver:
        wait_until(lambda: "rollout 1" in log.read_text(), driver)
        driver.suspend()
        wait_until(lambda: len(descendants(cloud.head, "ray::RolloutWorker")) == 2)
        for node in cloud.worker_nodes():
            end(node)
        driver.resume()
        assert driver.wait(300) == 0, log.read_text()
    assert "will be played again" in log.read_text()
    assert outcome(run) == outcome(reference_run)
    wait_until(lambda: not cloud.worker_nodes(), pause_s=0.5)


def test_an_assay_that_loses_its_node_records_the_same(cloud, run, tmp_path):
    stalled = tmp_path / "stalled"
    script = f"""
import pathlib, time, flywill, flywill.cluster.assays as assays
from flywill.progress import Progress

def walk_but_stall_once(*arguments):  # so that the node is lost inside the second stretch
    from flywill.cluster.assays import _walk
    walked, stalled = _walk(*arguments), pathlib.Path({str(stalled)!r})
    if arguments[-2] is not None and not stalled.exists():
        stalled.touch()
        time.sleep(600)
    return walked

assays._walk, assays.STRETCH_DECISIONS = walk_but_stall_once, 20
Progress.advance = lambda self, amount: print("stretch", amount, flush=True)
flywill.assay({str(run)!r}, rollouts=1, minutes=0.1)
"""
    log = tmp_path / "log"
    with background(script, log=log, program=python, env=cloud.environment) as driver:
        wait_until(stalled.exists, driver)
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
