"""Synthetic problems whose answers follow from each drive's formula."""

import math

import numpy as np
import pytest
import torch
from scipy.optimize import brentq
from scipy.stats import norm
from support.toy_steps import always, built, moves, one_hot, reaching, train

from flywill.drives.channel import capacity

FAIR_COIN = torch.tensor([0.5, 0.5, 0, 0, 0, 0, 0])
ANY_STEP = reaching(torch.zeros(1, 1))
# Two orthogonal patterns over the actions, of length 1 and mean 0.
PATTERNS = torch.tensor([[1.0, -1, 0, 0, 0, 0, 0], [0, 0, 1, -1, 0, 0, 0]]) / math.sqrt(2)


def set_effects(channel, rows):
    """The first rows of G, in every state. The noise has a deviation of 1."""
    always(channel.effects, torch.cat([rows, torch.zeros(64 - len(rows), 7)]).flatten())


def test_forward_empowerment_pays_the_information_in_a_noisy_bit():
    def draw(rows=256):
        action = one_hot(rows, 7, among=2)
        outcome = action[:, :1] - action[:, 1:2] + 0.5 * torch.randn(rows, 1)
        return reaching(outcome, action=action, probabilities=FAIR_COIN)

    information = norm(1, 0.5).expect(lambda y: math.log(2) - np.logaddexp(0, -2 * y / 0.5**2))
    rewards = train(built("empowerment_forward", 1, width=32), draw, 300).score(draw(20_000))
    assert rewards.mean().item() == pytest.approx(information, abs=0.01)
    assert rewards.max() <= math.log(2) + 1e-6


def test_potential_empowerment_pays_the_capacity():
    drive = built("empowerment_potential", 1)
    set_effects(drive.channel, torch.tensor([[2.0], [1.0]]) * PATTERNS)
    assert drive.score(ANY_STEP).item() == pytest.approx(math.log(2.25))


def test_what_all_actions_do_alike_is_no_control():
    drive = built("empowerment_potential", 1)
    set_effects(drive.channel, torch.full((3, 7), 5.0))
    assert drive.score(ANY_STEP).item() == pytest.approx(0, abs=1e-6)


def test_water_filling_by_sorting_equals_finding_the_level():
    rng = np.random.default_rng(0)
    for gains in np.exp(rng.normal(0, 3, (50, 7))):
        level = brentq(lambda level, gains: (level - 1 / gains).clip(0).sum() - 1, 0, 1e9, (gains,))
        expected = np.log1p(gains * (level - 1 / gains).clip(0)).sum() / 2
        assert capacity(torch.tensor(gains).diag()).item() == pytest.approx(expected)


def test_the_channel_learns_in_which_states_actions_matter():
    def draw(rows=128):
        free, action = torch.randint(2, (rows, 1)).float(), one_hot(rows, 7)
        before = torch.cat([free, one_hot(rows, 7)], 1)
        return moves(before, torch.cat([free, free * action], 1), action=action)

    drive = train(built("empowerment_potential", 8, width=32), draw, 400)
    states = draw(500).features
    rewards, free = drive.score(reaching(states)), states[:, 0] == 1
    assert 10 * rewards[~free].mean() < rewards[free].mean()


@pytest.mark.parametrize(("policy", "reward"), [(FAIR_COIN, math.log(2) / 2), (torch.eye(7)[0], 0)])
def test_process_empowerment_pays_for_the_choices_that_the_policy_makes(policy, reward):
    drive = built("empowerment_process", 1, ridge=0)
    set_effects(drive.channel, math.sqrt(2) * PATTERNS[:1])
    steps = reaching(torch.zeros(1, 1), probabilities=policy)
    assert drive.score(steps).item() == pytest.approx(reward)


def test_empowerment_gain_fades_as_the_slow_copy_catches_up():
    drive = built("empowerment_gain", 1, width=8)
    assert drive.score(ANY_STEP).item() == 0
    set_effects(drive.channel, math.sqrt(3) * PATTERNS[:1])
    set_effects(drive.slow_channel.network, PATTERNS[:1])
    assert drive.score(ANY_STEP).item() == pytest.approx(math.log(2) / 2)
    train(drive, lambda: ANY_STEP, 99, rate=0)
    slow_effect = math.sqrt(3) - 0.99**99 * (math.sqrt(3) - 1)
    expected = math.log(4 / (1 + slow_effect**2)) / 2
    assert drive.score(ANY_STEP).item() == pytest.approx(expected, rel=1e-4)
