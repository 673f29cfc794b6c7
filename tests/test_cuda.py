import numpy as np
import pytest
import torch
from support.toy_worlds import Trainer

from flywill.drives.registry import DRIVES
from flywill.storage.bundle import sha256
from flywill.storage.run import Checkpoint, Run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

SETTINGS = {"ppo": {"epochs": 2, "minibatch_episodes": 8}, "drive_update": {"steps": 3}}


def assert_same_update(drive, before, on_cpu, on_gpu):
    """Per tensor, the two updates differ by at most 2% of their size."""
    for name, start in before.items():
        if drive in ("csf", "metra", "lsd") and name == "drive.embedding.4.bias":
            continue  # it cancels in φ(s') - φ(s), so Adam has only rounding errors to follow
        moved = np.linalg.norm(on_cpu[name] - start)
        difference = np.abs(on_gpu[name] - on_cpu[name])
        if drive == "empowerment_gain" and "drift" in name and name.endswith("bias"):
            difference = np.sort(difference)[:-1]  # rounding can wake a unit, for a full step
        assert np.linalg.norm(difference) <= 0.02 * moved + 1e-7, name


@pytest.mark.parametrize("drive", DRIVES)
def test_a_cuda_update_matches_the_cpu_and_its_checkpoint_resumes_there(drive, tmp_path):
    cpu, gpu = (Trainer(drive, episodes=16, device=d, **SETTINGS) for d in ("cpu", "cuda"))
    assert all(parameter.is_cuda for parameter in gpu.learner.agent.parameters())
    before, episodes = cpu.learner.snapshot(), cpu.play(1)
    gpu.learner.restore(before, {})  # each device rounded the warm-up in its own way
    cpu_metrics, gpu_metrics = cpu.learner.update(episodes, 1), gpu.learner.update(episodes, 1)
    assert gpu_metrics == pytest.approx(cpu_metrics, rel=1e-2, abs=1e-4)
    assert gpu_metrics["ppo/first_log_probability_error"] < 1e-5
    assert_same_update(drive, before, cpu.learner.snapshot(), gpu.learner.snapshot())

    state = gpu.learner.snapshot(), gpu.learner.optimizer_state()
    Run(tmp_path).save(Checkpoint(1, episodes.decisions, {"decisions": 0}, *state, lagged={}), [])
    saved, resumed = Run(tmp_path).latest(), Trainer(drive, episodes=16, **SETTINGS)
    resumed.learner.restore(saved.snapshot, saved.optimizer)
    assert sha256(resumed.learner.snapshot()) == sha256(gpu.learner.snapshot())
    episodes = resumed.play(2)
    resumed.learner.update(episodes, 2)
    gpu.learner.update(episodes, 2)
    assert_same_update(drive, saved.snapshot, resumed.learner.snapshot(), gpu.learner.snapshot())
