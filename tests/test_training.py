"""Training on real Ray processes."""

import ipaddress
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest
from support.commands import SMOKE, alive, background, command, contents, run_flywill, wait_until
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import flywill
from flywill.cli import main


def untimed_metrics(run):
    table = pq.read_table(run / "metrics.parquet")
    return table.select([name for name in table.column_names if not name.startswith("time/")])


def logged_scalars(run, name):
    log = EventAccumulator(str(run / "tensorboard")).Reload()
    return [(event.step, event.value) for event in log.Scalars(name)]


def addresses(process):
    found = set()
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            for connection in member.net_connections("inet"):
                found |= {end.ip for end in (connection.laddr, connection.raddr) if end}
    return found


def test_a_run_records_its_progress(reference_run):
    status = json.loads(run_flywill("status", reference_run, "--json").stdout)
    assert (status["state"], status["decisions"], status["milestones"]) == ("finished", 64, [0, 64])
    assert status["decisions_per_s"] > 0
    metrics = untimed_metrics(reference_run).to_pydict()
    assert metrics["decisions"] == [16, 32, 48, 64]
    assert metrics["endings/time_limit"] == [4] * 4
    steps, rewards = zip(*logged_scalars(reference_run, "reward/mean"), strict=True)
    assert list(steps) == metrics["decisions"]
    assert rewards == pytest.approx(metrics["reward/mean"])
    assert len(list((reference_run / "checkpoints").iterdir())) == 2


def test_one_actor_killed_and_resumed_ends_with_the_same_weights(reference_run, tmp_path, capsys):
    run, log = tmp_path / "run", tmp_path / "log"
    arguments = (*SMOKE, "--decisions", 64, "--actors", 1, "--out", run)
    with background(*arguments, log=log) as driver:
        wait_until(lambda: "rollout 1" in log.read_text(), driver)
        driver.suspend()
        ray_processes = driver.children(recursive=True)
        used = {ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in addresses(driver)}
        assert used
        assert all(address.is_loopback for address in used)

        before = contents(run)
        assert flywill.status(run)["state"] == "running"
        assert main(list(map(str, arguments))) == 2
        assert capsys.readouterr().err.startswith("flywill: another process is writing")
        assert contents(run) == before

        driver.kill()
        wait_until(lambda: not any(map(alive, ray_processes)), timeout_s=90)
    assert flywill.status(run)["state"] == "stopped"
    assert 0 < flywill.status(run)["decisions"] < 64

    resumed = run_flywill(*arguments)
    assert "64/64 decisions" in resumed.stderr
    assert "\x1b" not in resumed.stderr
    assert flywill.status(run)["weights_sha256"] == flywill.status(reference_run)["weights_sha256"]
    assert untimed_metrics(run) == untimed_metrics(reference_run)
    assert logged_scalars(run, "drive/loss") == logged_scalars(reference_run, "drive/loss")


def test_a_lost_actor_and_a_lost_checkpoint_change_nothing(reference_run, run, tmp_path):
    (run / "checkpoints" / "000000000064.safetensors").unlink()

    def working_actor():
        for child in driver.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "RolloutWorker.apply" in " ".join(child.cmdline()):
                    return child

    log = tmp_path / "log"
    with background("train", "--out", run, "--actors", 1, "--device", "cpu", log=log) as driver:
        wait_until(lambda: "training diayn" in log.read_text(), driver)
        wait_until(working_actor, driver).send_signal(signal.SIGKILL)
        assert driver.wait(300) == 0, log.read_text()
    assert "played again" in log.read_text()
    assert flywill.status(run)["weights_sha256"] == flywill.status(reference_run)["weights_sha256"]
    assert untimed_metrics(run) == untimed_metrics(reference_run)


def test_python_trains_an_untrained_control_and_then_extends_it(tmp_path):
    script = f"""
import os, ray, flywill
before = dict(os.environ)
control = flywill.train({str(tmp_path)!r}, drive="rnd", preset="smoke", task="odor", decisions=0)
trained = flywill.train({str(tmp_path)!r}, decisions=10, actors=64)
assert not ray.is_initialized() and os.environ["HOME"] == before["HOME"]
assert control["weights_sha256"] != trained["weights_sha256"]
print(control["decisions"], control["state"], trained["decisions"], trained["milestones"])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=600)
    assert output.splitlines()[-1] == "0 finished 16 [0, 16]"


def test_a_finished_run_is_left_alone(run):
    before = contents(run)
    assert main([*map(str, SMOKE), "--decisions", "50", "--out", str(run)]) == 0
    assert contents(run) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_cores_are_counted_within_the_affinity_mask():
    script = "from flywill.cluster.cores import usable_cores; print(usable_cores())"
    one_core = {min(os.sched_getaffinity(0))}
    output = subprocess.check_output(
        [sys.executable, "-c", script], preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    )
    assert int(output) == 1


def test_help_loads_nothing_heavy():
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", *command("train", "--help")[1:]],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in listing.stderr.splitlines()}
    assert "--ppo.epochs" in listing.stdout
    assert "pydantic" in loaded
    assert not loaded & {"torch", "ray", "mujoco", "flygym", "numba", "scipy"}
