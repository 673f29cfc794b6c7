"""Scales, batches and endings: what the learner does for any drive."""

import copy

import numpy as np
import pytest
import torch
from support.toy_worlds import Trainer

from flywill.drives.blocks import mlp
from flywill.drives.scales import MeanScale, ReturnScale, RootMeanSquareScale
from flywill.learners import drive_updates
from flywill.worlds.interface import Ending


def test_the_warm_up_scales_rnd_to_a_mean_of_one_under_the_new_statistics():
    trainer = Trainer("rnd", episodes=1)
    assert trainer.play(0).rewards.mean() == pytest.approx(1, abs=1e-5)


def test_the_warm_up_scales_re3_on_episodes_that_it_does_not_remember():
    fresh = Trainer("re3", episodes=64).play(1).rewards
    assert np.sqrt(np.mean(fresh**2)) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("scale", "size"), [(MeanScale(), 4), (RootMeanSquareScale(), 5)])
def test_zero_rewards_never_enter_a_scale(scale, size):
    step = torch.zeros(2)
    scale.absorb(torch.zeros(2), step)
    assert scale(torch.tensor(3.0)) == 3
    scale.absorb(torch.tensor([1.0, -7.0]), step)
    assert scale(torch.tensor(3.0)) == pytest.approx(3 / size)


def test_the_return_scale_restarts_its_sum_with_each_episode():
    scale = ReturnScale(discount=0.5)
    scale.absorb(torch.tensor([2.0, 1.0, 4.0, 6.0, 1.0]), torch.tensor([0, 1, 2, 0, 1]))
    expected = [1 / np.std([2, 2, 5, 6, 4]), 10]
    assert scale(torch.tensor([1.0, 1000.0])).tolist() == pytest.approx(expected)


def test_a_scale_from_a_sample_of_episodes_serves_the_whole_rollout(monkeypatch):
    monkeypatch.setattr(drive_updates, "SAMPLE_EPISODES", 32)
    assert Trainer("rnd", episodes=128).play(0).rewards.mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("name", ["icm", "vic"])
def test_encoding_only_the_episodes_in_use_gives_the_batches_of_the_whole_rollout(
    name, monkeypatch
):
    trainer = Trainer(name, episodes=40, drive_update={"steps": 2, "batch_size": 4})
    episodes, losses = trainer.play(1), []
    for sample in (1, 40):
        monkeypatch.setattr(drive_updates, "SAMPLE_EPISODES", sample)
        updates = copy.deepcopy(trainer.learner._drive)
        losses.append(updates.train(episodes, np.random.default_rng(0))["loss"])
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "bootstraps"), [("diayn", True), ("vic", False), ("valor", False)]
)
def test_a_payout_at_the_time_limit_is_not_counted_twice(name, bootstraps):
    losses = []
    for last_value in (0, 100):
        trainer = Trainer(name, episodes=1, ppo={"epochs": 1})
        episode = trainer.play(1)._replace(endings=np.array([Ending.TIME_LIMIT]))
        episode.values[-1] = last_value
        losses.append(trainer.learner.update(episode, 1)["ppo/value_loss"])
    assert (losses[0] != losses[1]) == bootstraps


def test_diagnostics_get_whole_episodes_from_a_rollout_larger_than_the_sample(monkeypatch):
    monkeypatch.setattr(drive_updates, "SAMPLE_EPISODES", 3)
    trainer = Trainer("e3b", ppo={"epochs": 0})
    drive, episodes = trainer.learner.agent.drive, trainer.play(1)
    drive.diagnostics = lambda steps: {"paid": drive.score(steps)}
    paid = trainer.learner.update(episodes, 1)["drive/paid"]
    assert paid == pytest.approx(episodes.take([0, 1, 2]).rewards.mean(), rel=1e-4)


def test_a_large_product_is_the_same_when_scoring_as_when_training():
    network, rows = mlp(310, 512, 620), torch.randn(8, 101, 310)
    with torch.no_grad():
        scored = network(rows)
    torch.testing.assert_close(scored, network(rows))
