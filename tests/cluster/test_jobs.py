"""`ray job submit` on a cluster of a fixed size."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path
from urllib.request import Request, urlopen

from support.clusters import cluster, descendants
from support.commands import SMOKE, alive, background, outcome, wait_until

from flywill.cluster.monitoring import GAUGES

ROOT = Path(__file__).parents[2]


def scraped(ray):
    token = {"Authorization": f"Bearer {ray.environment['RAY_AUTH_TOKEN']}"}
    with urlopen(Request(f"http://{ray.metrics}/metrics", headers=token)) as response:
        return dict(re.findall(r"^ray_flywill_(\w+)\{.*\} (\S+)$", response.read().decode(), re.M))


def test_a_job_runs_the_submitted_code_and_goes_on_after_a_stop(reference_run, tmp_path):
    checkout, log = tmp_path / "checkout", tmp_path / "log"
    for part in (ROOT / "flywill").iterdir():
        if part.is_symlink():
            shutil.copytree(part, checkout / part.name)
    shutil.copytree(ROOT / "flywill", checkout / "flywill", symlinks=True)
    with (checkout / "actors/actor.py").open("a") as source:
        source.write("\nprint('an edit')\n")
    training = "python", "-m", "flywill", *SMOKE, "--decisions", 64, "--out", "runs/mine"

    def submitted(name):
        options = "--submission-id", name, "--working-dir", checkout, "--"
        return background(
            "submit", *options, *training, log=log, program=ray.job, env=ray.environment
        )

    with cluster(head_cores=1) as ray:
        run = ray.home / "flywill/runs/mine"
        with submitted("first") as client:
            wait_until((run / "checkpoints/000000000016.safetensors").exists, client)
            (actor,) = descendants(ray.head, "ray::RolloutWorker")
            actor.suspend()  # so that the job waits for its metrics to be read
            wait_until(lambda: scraped(ray).keys() == GAUGES.keys(), client, pause_s=0.5)
            time.sleep(3)  # by when Ray would have forgotten those of the last rollout
            wait_until(lambda: scraped(ray).keys() == GAUGES.keys(), client, timeout_s=20)
            subprocess.run(ray.job("stop", "first"), env=ray.environment, check=True)
            wait_until(lambda: not alive(actor), timeout_s=60)
        assert 16 <= outcome(run)[0] < 64
        with submitted("second") as client:
            assert client.wait(300) == 0, log.read_text()
        assert outcome(run) == outcome(reference_run)
    assert "1 actors, learner on cpu" in log.read_text()
    assert re.search(r"RolloutWorker.* an edit", log.read_text())


def test_grafana_draws_every_metric():
    panels = json.loads((ROOT / "docker/grafana/flywill.json").read_text())["panels"]
    queries = " ".join(target["expr"] for panel in panels for target in panel["targets"])
    assert set(re.findall(r"ray_flywill_(\w+)", queries)) == GAUGES.keys()
