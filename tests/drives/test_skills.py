"""Synthetic problems whose answers follow from each drive's formula."""

import math

import numpy as np
import pytest
import torch
from scipy.optimize import brentq
from scipy.special import iv
from scipy.stats import binom
from support.toy_steps import built, episodes, moves, one_hot, reaching, train
from torch.distributions import Normal

from flywill.drives.skills import Skills

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("telling", "reward", "accuracy"), [(True, math.log(50), 1), (False, 0, 0.02)]
)
def test_diayn_pays_what_the_state_tells_about_the_skill(telling, reward, accuracy):
    def draw(rows=256):
        skill = one_hot(rows, 50)
        return reaching(skill if telling else one_hot(rows, 50), skill=skill)

    drive, fresh = train(built("diayn", 50, width=100), draw, 200), draw(4000)
    assert drive.score(fresh).mean().item() == pytest.approx(reward, abs=0.05)
    named = drive.diagnostics(fresh)["skill_accuracy"].float().mean().item()
    assert named == pytest.approx(accuracy, abs=0.01)


def mean_payout(name, course):
    """After training on paths that leave a random start by `course(skill)`."""

    def draw(count=96):
        skill = one_hot(count, 12)
        return episodes(0.3 * torch.randn(count, 1, 12) + course(skill), skill=skill)

    def last_decisions():
        steps = draw()
        return steps.take(steps.is_last)

    drive, fresh = train(built(name, 12, width=32), last_decisions, 300), draw(1000)
    rewards = drive.score(fresh)
    assert not rewards[~fresh.is_last].any()
    return rewards[fresh.is_last].mean().item()


def test_vic_pays_once_for_what_the_end_tells_about_the_skill():
    def course(skill):
        return torch.linspace(0, 1, 4)[:, None] * torch.eye(12)[skill.argmax(1) % 3][:, None]

    assert mean_payout("vic", course) == pytest.approx(math.log(3), abs=0.05)


@pytest.mark.parametrize(("name", "payout"), [("valor", math.log(12)), ("vic", 0)])
def test_only_valor_tells_round_trips_apart(name, payout):
    def course(skill):
        return torch.linspace(0, math.pi, 21).sin()[:, None] * skill[:, None]

    assert mean_payout(name, course) == pytest.approx(payout, abs=0.05)


@pytest.mark.parametrize("length", [1, 5, 15, 25, 50])
def test_valor_reads_eleven_evenly_spaced_states(length):
    drive, seen = built("valor", 1), []
    drive.difference_code.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    drive.score(episodes(torch.arange(length + 1).view(1, -1, 1), skill=one_hot(1, 12)))
    assert seen[0].flatten().tolist() == np.diff(np.linspace(0, length, 11).round()).tolist()


class TwoSkills(Skills):
    def draw(self, rng, *shape):
        return rng.choice(np.float32([-1, 1]), (*shape, 1))


def test_dads_pays_log_two_for_two_distinct_skills():
    drive = built("dads", 1, skill_dim=1, width=32)
    drive.skills = TwoSkills(prior="box", dim=1)

    def draw(rows=128):
        state, skill = torch.randn(rows, 1), drive.skills.sample(rows, device=CPU)
        return moves(state, state + skill + 0.1 * torch.randn(rows, 1), skill=skill)

    # The skill itself, and about half of the 100 draws, explain the outcome.
    expected = binom(100, 0.5).expect(lambda alike: np.log(101 / (1 + alike)))
    assert expected == pytest.approx(math.log(2), abs=0.01)
    rewards = train(drive, draw, 300).score(draw(2000))
    assert rewards.mean().item() == pytest.approx(expected, abs=0.01)


def test_dads_pays_nothing_for_an_ignored_skill_and_at_most_log_101():
    drive = built("dads", 50, width=32)
    steps = moves(*torch.randn(2, 500, 50), skill=drive.skills.sample(500, device=CPU))
    drive.first_layer.weight.data[:, -2:] *= 100
    assert drive.score(steps).max().item() == pytest.approx(math.log(101))
    drive.first_layer.weight.data[:, -2:] = 0
    assert drive.score(steps).abs().max() < 1e-4


def test_dads_sharing_its_first_layer_equals_a_pass_for_each_skill():
    drive = built("dads", 6, width=32)
    steps, skills = moves(*torch.randn(2, 20, 6)), drive.skills.sample(20, 101, device=CPU)
    inputs = torch.cat([steps.features[:, None].expand(-1, 101, -1), skills], -1)
    mean, log_deviation = drive.later_layers(drive.first_layer(inputs).relu()).chunk(2, -1)
    plain = Normal(mean, log_deviation.clamp(-5, 2).exp()).log_prob(steps.next_features[:, None])
    torch.testing.assert_close(drive.log_densities(steps, skills), plain.sum(-1))


def test_rdads_pays_the_information_that_the_step_adds():
    def draw(rows=256):
        state, skill, noise = torch.randn(3, rows, 1)
        return moves(state, state + skill + 0.5 * noise, skill=skill)

    drive = train(built("rdads", 1, skill_dim=1, width=32), draw, 300)
    assert drive.score(draw(20_000)).mean().item() == pytest.approx(math.log(5) / 2, abs=0.03)


def reward_for_moving_by_the_skill(name, steps, rate=3e-3):
    drive = built(name, 4, width=32)

    def draw(rows=256):
        state, skill = torch.randn(rows, 4), drive.skills.sample(rows, device=CPU)
        return moves(state, state + skill, skill=skill)

    return train(drive, draw, steps, rate).score(draw(4000))


def test_csf_settles_where_the_contrast_balances_the_reward():
    balance = brentq(lambda size: iv(2, size) / iv(1, size) - 1 / 5, 0.1, 2)
    rewards = reward_for_moving_by_the_skill("csf", 400)
    assert rewards.mean().item() == pytest.approx(balance, abs=0.03)


def test_metra_stretches_a_step_to_a_mean_square_of_one():
    rewards = reward_for_moving_by_the_skill("metra", 900)
    assert rewards.mean().item() == pytest.approx(math.sqrt(4), abs=0.15)


def test_lsd_never_stretches_a_step():
    rewards = reward_for_moving_by_the_skill("lsd", 600)
    assert rewards.max() < 1.01
    assert rewards.mean() > 0.9


@pytest.mark.parametrize("telling", [True, False])
def test_cic_matches_steps_to_skills_only_if_they_depend_on_them(telling):
    def draw():
        skill = torch.eye(4).repeat(16, 1)
        return reaching(skill if telling else one_hot(64, 4), skill=skill)

    drive = train(built("cic", 4, skill_dim=4, width=32), draw, 200)
    # At best the four codes form a simplex, with cosines of -1/3, at a temperature of 0.5.
    best = math.log(16 + 48 * math.exp(-(1 + 1 / 3) / 0.5))
    assert drive.loss(draw()).item() == pytest.approx(best if telling else math.log(64), abs=0.02)


@pytest.mark.parametrize(
    ("skills", "mean", "variance"),
    [
        (Skills(dim=4), 1 / 4, 3 / 16),
        (Skills(prior="sphere", dim=4), 0, 1 / 4),
        (Skills(prior="box", dim=2), 0, 1 / 3),
        (Skills(prior="box", dim=2, bounds=(0, 1)), 1 / 2, 1 / 12),
    ],
    ids=str,
)
def test_skills_follow_their_prior(skills, mean, variance):
    draws = skills.draw(np.random.default_rng(0), 40_000)
    np.testing.assert_allclose(draws.mean(0), mean, atol=0.01)
    np.testing.assert_allclose(draws.var(0), variance, atol=0.01)
