import math

import numpy as np
import pytest
import torch
from support.toy_worlds import Trainer

from flywill.drives.base import Transitions
from flywill.drives.registry import DRIVES, DriveSettings
from flywill.drives.scales import MeanScale, ReturnScale


def reaching(states, skill=None):
    blank = torch.zeros(len(states))
    return Transitions(torch.zeros_like(states), blank, states, skill, blank, blank)


def trained(name, feature_dim, draw, steps):
    torch.manual_seed(0)
    drive = DriveSettings(drive=name).build_drive(feature_dim)
    optimizer = torch.optim.Adam([p for p in drive.parameters() if p.requires_grad], 1e-3)
    for _ in range(steps):
        optimizer.zero_grad()
        drive.loss(draw()).backward()
        optimizer.step()
    return drive


@pytest.mark.parametrize(
    ("telling", "reward", "accuracy"), [(True, math.log(50), 1), (False, 0, 0.02)]
)
def test_diayn_pays_what_the_state_tells_about_the_skill(telling, reward, accuracy):
    def draw(rows=256):
        skill, other = torch.eye(50)[torch.randint(50, (2, rows))]
        return reaching(skill if telling else other, skill)

    drive, fresh = trained("diayn", 50, draw, 200), draw(4000)
    assert drive.score(fresh).mean().item() == pytest.approx(reward, abs=0.05)
    named = drive.diagnostics(fresh)["skill_accuracy"].float().mean().item()
    assert named == pytest.approx(accuracy, abs=0.01)


def test_rnd_stops_paying_for_familiar_states():
    states = torch.eye(8)
    errors = trained("rnd", 8, lambda: reaching(states[:4]), 200).score(reaching(states))
    assert 100 * errors[:4].max() < errors[4:].min()


def test_the_warm_up_scales_rnd_to_a_mean_of_one_under_the_new_statistics():
    trainer = Trainer("rnd", episodes=1)
    assert trainer.play(0).rewards.mean() == pytest.approx(1, abs=1e-5)


def test_zero_rewards_never_enter_a_scale():
    scale, step = MeanScale(), torch.zeros(2)
    scale.absorb(torch.zeros(2), step)
    assert scale(torch.tensor(3.0)) == 3
    scale.absorb(torch.tensor([1.0, -3.0]), step)
    assert scale(torch.tensor(3.0)) == 1.5


def test_the_return_scale_restarts_its_sum_with_each_episode():
    scale = ReturnScale(discount=0.5)
    scale.absorb(torch.tensor([2.0, 1.0, 4.0, 6.0, 1.0]), torch.tensor([0, 1, 2, 0, 1]))
    expected = [1 / np.std([2, 2, 5, 6, 4]), 10]
    assert scale(torch.tensor([1.0, 1000.0])).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("name", DRIVES)
def test_a_snapshot_scores_the_same_on_actor_and_learner(name):
    trainer = Trainer(name)
    trainer.train(1)
    episodes = trainer.play(2)
    on_learner = trainer.learner.agent.drive.score(trainer.learner.transitions(episodes))
    assert episodes.rewards.std() > 0
    np.testing.assert_allclose(on_learner, episodes.rewards, atol=1e-5)


@pytest.mark.parametrize("name", DRIVES)
def test_nothing_from_one_episode_affects_anothers_reward(name):
    trainer = Trainer(name, episodes=24)
    together = trainer.play(1)
    alone = [trainer.play(1, range(i, i + 1)).rewards for i in reversed(range(24))]
    assert together.lengths.min() == 1
    np.testing.assert_allclose(np.concatenate(alone[::-1]), together.rewards, atol=1e-5)


@pytest.mark.parametrize("name", ["diayn", "rnd"])
def test_a_drive_learns_without_touching_the_policy(name):
    trainer = Trainer(name, ppo={"epochs": 0})
    before = {key: p.clone() for key, p in trainer.learner.agent.named_parameters()}
    trainer.train(1)
    for key, parameter in trainer.learner.agent.named_parameters():
        learns = key.startswith("drive.") and ".target." not in key
        assert torch.equal(parameter, before[key]) != learns
        assert (parameter.grad is not None) == learns
