import os

import numpy as np
import pytest
import safetensors.numpy

from flywill import FlywillError
from flywill.storage.run import Checkpoint, Run


def save_rollouts(run, counts, budget):
    """Synthetic checkpoints whose only weight is their decision count."""
    metrics = []
    for rollout, decisions in enumerate(counts):
        if rollout:
            metrics.append({"rollout": rollout, "decisions": decisions})
        weights = {"w": np.array(decisions)}
        run.save(
            Checkpoint(rollout, decisions, {"decisions": budget}, weights, weights, {}), metrics
        )


def test_milestones_are_the_start_the_round_numbers_and_the_end(tmp_path):
    run = Run(tmp_path)
    save_rollouts(run, range(0, 130_000, 7_000), budget=120_000)
    assert run.milestones() == [0, 14_000, 35_000, 105_000, 126_000]
    for asked, kept in [(0, 0), (30_000, 35_000), (35_000, 35_000), (None, 126_000)]:
        assert run.policy_at(asked).snapshot["w"] == kept
    for asked in (20_000, 200_000):
        with pytest.raises(FlywillError, match="choose from 0, 14000, 35000, 105000, 126000"):
            run.policy_at(asked)


@pytest.mark.parametrize("failing_flush", range(6))
def test_a_save_that_fails_anywhere_leaves_a_whole_state(failing_flush, tmp_path, monkeypatch):
    run, flushes = Run(tmp_path), iter(range(6))
    save_rollouts(run, [0, 10], budget=20)
    metrics = [*run.metrics(run.latest()), {"rollout": 2, "decisions": 20}]

    def flush(descriptor):
        if next(flushes) == failing_flush:
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises(OSError, match="No space"):
        run.save(Checkpoint(2, 20, {"decisions": 20}, {"w": np.array(20)}, {}, {}), metrics)
    latest = run.latest()
    assert latest.decisions == (20 if failing_flush == 5 else 10)
    assert latest.snapshot["w"] == run.metrics(latest)[-1]["decisions"] == latest.decisions


@pytest.mark.parametrize("content", [b"", b"[1]", b"{}", b'{"format_version": 1}', b"\xff{"])
def test_a_damaged_index_is_named(content, tmp_path, refused):
    (tmp_path / "flies.json").write_bytes(content)
    assert "flies.json is damaged" in refused("report", tmp_path)


def test_a_checkpoint_of_a_later_format_asks_for_an_upgrade(tmp_path):
    save_rollouts(Run(tmp_path), [0], budget=0)
    path = tmp_path / "checkpoints" / "000000000000.safetensors"
    safetensors.numpy.save_file({}, path, {"format_version": "2"})
    with pytest.raises(FlywillError, match=r"format version 2.*upgrade"):
        Run(tmp_path).latest()
