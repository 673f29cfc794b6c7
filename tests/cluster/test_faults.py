"""Whatever goes wrong on one machine, a run ends as an undisturbed one does."""

import os
import shutil
import sys

import pytest
from soak import soak
from support.clusters import descendants
from support.commands import SMOKE, alive, background, end, outcome, run_flywill, wait_until

import flywill


def test_a_hung_actor_and_a_killed_learner(reference_run, tmp_path):
    run, log = tmp_path / "run", tmp_path / "log"
    arguments = *SMOKE, "--decisions", 64, "--unit-timeout-s", 15, "--actors", 1, "--out", run
    with background(*arguments, log=log) as driver:
        wait_until(lambda: "rollout 1" in log.read_text(), driver)
        driver.suspend()
        (actor,), (learner,) = (
            descendants(driver, f"ray::{r}Worker") for r in ("Rollout", "Learner")
        )
        actor.suspend()
        learner.kill()
        started = driver.children(recursive=True)
        driver.resume()
        assert driver.wait(300) == 0, log.read_text()
    assert "(TimeoutError), and will be played again" in log.read_text()
    assert "the learner was lost" in log.read_text()
    assert outcome(run) == outcome(reference_run)
    wait_until(lambda: not any(map(alive, started)), timeout_s=10)


def test_a_driver_killed_inside_a_write_and_then_interrupted(reference_run, tmp_path):
    run, _, started = soak(tmp_path, 64, kills=2)
    for process in started:  # two of Ray's agents would idle for a minute more
        end(process)
    assert outcome(run) == outcome(reference_run)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and CPU affinity")
def test_a_full_disk_and_then_one_core_with_a_long_temporary_path(reference_run, run, tmp_path):
    (run / "checkpoints/000000000064.safetensors").unlink()
    (run / "checkpoints/.000000000064.safetensors.partial").symlink_to("/dev/full")
    error = run_flywill("train", "--out", run, "--device", "cpu", status=1).stderr
    assert "000000000064.safetensors: No space left on device" in error.splitlines()[-1]
    assert flywill.status(run)["decisions"] == 48

    (scratch := tmp_path / ("t" * max(1, 119 - len(str(tmp_path))))).mkdir()
    moved, one_core = shutil.move(run, tmp_path / "moved"), {min(os.sched_getaffinity(0))}
    run_flywill(
        *("train", "--out", moved, "--device", "cpu"),
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: os.sched_setaffinity(0, one_core),
    )
    assert outcome(moved) == outcome(reference_run)


def test_a_machine_too_busy_to_start_ray_is_explained(monkeypatch, tmp_path, refused):
    def time_out(*arguments, **options):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr("ray.init", time_out)
    error = refused(*SMOKE, "--out", tmp_path / "run")
    assert "starting Ray failed (Exception: The current node timed out" in error
