"""Synthetic problems whose answers follow from each drive's formula."""

import math

import pytest
import torch
from support.toy_steps import always, built, episodes, moves, one_hot, reaching, train
from torch import nn
from torch.distributions import Normal

from flywill.drives.ctec import draw_futures
from flywill.drives.max import jensen_renyi


@pytest.mark.parametrize(("controlled", "surprise"), [(True, 0), (False, math.log(7))])
@pytest.mark.parametrize("name", ["icm", "apt", "ride", "ngu", "e3b"])
def test_an_inverse_model_names_the_action_only_if_it_has_an_effect(name, controlled, surprise):
    def draw(rows=128):
        state, action = 0.3 * torch.randn(rows, 7), one_hot(rows, 7)
        return moves(state, state + (action if controlled else one_hot(rows, 7)), action=action)

    drive, fresh = train(built(name, 7, width=48), draw, 300), draw(2000)
    models = getattr(drive, "models", drive)
    loss = models.inverse_model.loss(*fresh.before_and_after(models.embedding), fresh.action)
    assert loss.item() == pytest.approx(surprise, abs=0.03)


def test_icm_pays_a_hundredth_of_half_the_squared_error():
    drive = built("icm", 2, width=2)
    drive.models.embedding = nn.Identity()
    always(drive.models.forward_model, 0)
    assert drive.score(reaching(torch.tensor([[3.0, 4.0]]))).item() == pytest.approx(0.125)


def test_rnd_stops_paying_for_familiar_states():
    states = torch.eye(8)
    drive = train(built("rnd", 8, width=64), lambda: reaching(states[:4]), 200)
    errors = drive.score(reaching(states))
    assert 100 * errors[:4].max() < errors[4:].min()


def test_disagreement_stops_paying_for_noise_that_it_cannot_predict():
    def draw(rows=256):
        return moves(*torch.randn(2, rows, 4))

    drive, fresh = built("disagreement", 4, width=32), draw(4000)
    at_first = drive.score(fresh).mean()
    train(drive, draw, 300)
    assert drive.loss(fresh).item() == pytest.approx(1, abs=0.03)
    assert drive.score(fresh).mean() < min(0.005, at_first / 20)


def test_disagreement_is_the_variance_across_members():
    drive = built("disagreement", 3)
    for index, member in enumerate(drive.ensemble):
        always(member, index)
    assert drive.score(reaching(torch.ones(1, 3))).item() == pytest.approx(2)


def test_gamma_progress_fades_as_the_slow_copy_catches_up():
    drive, steps = built("gamma_progress", 3), reaching(torch.tensor([[1.0, 2.0, 2.0]]))
    assert drive.score(steps).item() == 0
    always(drive.model, steps.next_features)
    always(drive.slow_model.network, 0)  # an error of 9 / 3
    train(drive, lambda: steps, 30, rate=0)
    assert drive.score(steps).item() == pytest.approx(0.99**60 * 3, rel=1e-4)


@pytest.mark.parametrize("apart", [0, 0.5, 2, 100])
def test_max_pays_the_divergence_of_two_members(apart):
    drive = built("max", 1, members=2, width=8)
    always(drive.ensemble[0], 0)
    always(drive.ensemble[1], torch.tensor([apart, 0]))
    tempered = 0.9 * math.exp(-1) + 0.1 * math.exp(-3)
    expected = -math.log((1 + math.exp(-(apart**2) / (4 * tempered))) / 2)
    assert drive.score(reaching(torch.ones(1, 1))).item() == pytest.approx(expected, abs=1e-5)


def test_the_jensen_renyi_divergence_equals_its_integral():
    torch.manual_seed(0)
    mean, variance = torch.randn(5, 3, 1), 0.2 + torch.rand(5, 3, 1)
    grid = torch.linspace(-12, 12, 4001)
    densities = Normal(mean, variance.sqrt()).log_prob(grid).exp()

    def entropy(density):
        return -torch.trapezoid(density**2, grid).log()

    expected = entropy(densities.mean(0)) - entropy(densities).mean(0)
    torch.testing.assert_close(jensen_renyi(mean, variance), expected, atol=1e-4, rtol=0)


def test_max_learns_the_variance_of_noise():
    def draw():
        return reaching(math.exp(-2) * torch.randn(128, 2))

    drive = train(built("max", 2, members=2, width=16), draw, 300, rate=1e-2)
    _, log_variance = drive.predict(torch.cat([torch.zeros(7, 2), torch.eye(7)], 1))
    assert log_variance.mean().item() == pytest.approx(-4, abs=0.1)


def steady_ngu():
    """Its alpha is 1, and its embedding is the state."""
    drive = built("ngu", 1)
    drive.embedding = nn.Identity()
    drive.error.predictor = drive.error.target
    return drive


def test_ngu_pays_less_with_each_return_to_a_state():
    drive, steps = steady_ngu(), episodes(torch.ones(2, 13, 1))
    drive.calibrate(steps)
    expected = [0.3 / (math.sqrt(min(n, 10)) + 0.001) for n in range(1, 13)]
    assert drive.score(steps).tolist() == pytest.approx(2 * expected)


def test_ngu_measures_a_first_step_against_those_of_other_episodes():
    drive = steady_ngu()
    drive.calibrate(reaching(torch.full((3, 1), 2.0)))
    rewards = drive.score(reaching(torch.tensor([[2.0], [0.1]])))
    assert rewards.tolist() == pytest.approx([27.17, 0.3 / 1.001], rel=1e-3)


def test_ngu_multiplies_by_up_to_five_for_what_is_new_to_the_run():
    drive = steady_ngu()
    del drive.error
    drive.error = lambda features: features[:, 0]
    drive.calibrate(episodes(torch.tensor([1.0, 3.0]).view(2, 1, 1).expand(2, 2, 1)))
    still = torch.tensor([[0.0], [4.0], [50.0]])
    alpha = drive.score(moves(still, still)) * 1.001 / 0.3
    assert alpha.tolist() == pytest.approx([1, 3, 5])


@pytest.mark.parametrize(("absorbing", "alike"), [(True, 32), (False, 256)])
def test_ctec_tells_futures_apart_only_if_the_present_decides_them(absorbing, alike):
    states = torch.eye(8).repeat(32, 1)

    def draw():
        return moves(states, states if absorbing else one_hot(256, 8))

    drive = train(built("ctec", 8, width=32), draw, 150)
    assert drive.loss(draw()).item() == pytest.approx(math.log(alike), abs=0.03)
    if absorbing:
        expected, other = (drive.score(moves(states, states.roll(n, 0))) for n in (0, 1))
        assert expected.max() < other.min()


def test_ctec_draws_discounted_futures_from_the_same_episode():
    torch.manual_seed(0)
    steps = episodes(torch.arange(201.0).expand(500, -1)[..., None])
    delays = (draw_futures(steps) - steps.next_features).view(500, 200)
    assert (delays.min(), (delays + torch.arange(200)).max()) == (0, 199)
    weights = [0.99 ** torch.arange(200.0 - step) for step in range(200)]
    means = torch.stack([w @ torch.arange(len(w)).float() / w.sum() for w in weights])
    assert delays.mean().item() == pytest.approx(means.mean().item(), rel=0.01)


def test_e3b_pays_one_over_the_visits_to_a_direction():
    drive = built("e3b", 2)
    drive.embedding = nn.Identity()
    path = torch.eye(2)[[0, 0, 1, 0, 1, 0]]
    expected = [1 / (seen + 0.1) for seen in (1, 0, 2, 1, 3)]
    assert drive.score(episodes(path.expand(2, -1, -1))).tolist() == pytest.approx(2 * expected)


def test_e3b_equals_inverting_the_ellipse_at_every_step():
    drive, path = built("e3b", 5), 30 * torch.randn(200, 5)
    codes = drive.embedding(path).detach().double()
    expected = [
        float(code @ torch.linalg.solve(0.1 * torch.eye(128) + codes[:n].T @ codes[:n], code))
        for n, code in enumerate(codes)
    ]
    assert drive.score(episodes(path[None])).tolist() == pytest.approx(expected[1:], rel=1e-4)


def test_ride_pays_the_distance_over_the_root_of_the_visits():
    drive = built("ride", 1)
    drive.models.embedding = nn.Identity()
    steps = episodes(torch.tensor([0.0, 3.0]).repeat(4).view(1, 8, 1))
    drive.calibrate(steps)
    expected = [3 / math.sqrt(visit) for visit in (1, 2, 2, 3, 3, 4, 4)]
    assert drive.score(steps).tolist() == pytest.approx(expected, rel=1e-3)
