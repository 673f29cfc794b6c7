"""What must hold for all drives, on synthetic episodes that real actors and learners handle."""

import numpy as np
import pytest
import torch
from support.toy_worlds import NoiseWorld, Trainer

from flywill.agent.agent import Agent, outline
from flywill.agent.episodes import Episodes
from flywill.agent.seeds import Stream, seed_torch
from flywill.drives import transitions
from flywill.drives.registry import DRIVES, DriveSettings
from flywill.storage.bundle import sha256

every_drive = pytest.mark.parametrize("name", DRIVES)
# Those whose rewards draw random numbers.
SAMPLING = {"ctec", "dads"}
PUBLISHED_MILLIONS_OF_PARAMETERS = {
    "icm": 0.54,
    "rnd": 0.55,
    "disagreement": 1.13,
    "gamma_progress": 0.45,
    "max": 40.6,
    "ngu": 0.66,
    "ctec": 0.33,
    "proto_rl": 0.82,
    "diayn": 0.20,
    "vic": 0.23,
    "valor": 1.07,
    "dads": 0.74,
    "rdads": 1.01,
    "csf": 1.37,
    "empowerment_potential": 0.62,
    "empowerment_process": 0.62,
    "empowerment_gain": 6.25,
}


def small(name, **settings):
    known = DriveSettings(drive=name).drive_class().Options.model_fields
    options = {option: size for option, size in (("width", 32), ("members", 3)) if option in known}
    quick = {"ppo": {"epochs": 1}, "drive_update": {"steps": 2, "learning_rate": 1e-3}}
    return Trainer(name, options=options, **quick | settings)


@pytest.fixture(scope="module", params=DRIVES)
def trained(request):
    """A drive's name, its agent after one update, and episodes that an actor scored with it."""
    trainer = small(request.param, episodes=24)
    trainer.train(1)
    return request.param, trainer.learner.agent, trainer.play(2)


def scores(name, agent, episodes):
    """A row for each repeat."""
    steps = agent.transitions(episodes)
    return torch.stack([agent.drive.score(steps) for _ in range(40 if name in SAMPLING else 1)])


def assert_same_within_noise(first, second):
    error = ((first.var(0, correction=0) + second.var(0, correction=0)) / len(first)).sqrt()
    assert ((first.mean(0) - second.mean(0)).abs() <= 5 * error + 1e-3 * first.std()).all()


def test_rewards_are_finite_and_vary(trained):
    _, _, episodes = trained
    assert np.isfinite(episodes.rewards).all()
    assert episodes.rewards.std() > 0


def test_a_snapshot_scores_the_same_on_actor_and_learner(trained):
    _, agent, episodes = trained
    seed_torch(0, Stream.REWARD, 2, 0)
    on_learner = agent.drive.score(agent.transitions(episodes))
    np.testing.assert_allclose(on_learner, episodes.rewards, atol=1e-3 * episodes.rewards.std())


def test_reordering_episodes_only_reorders_rewards(trained):
    name, agent, episodes = trained
    torch.manual_seed(0)
    order = np.random.default_rng(0).permutation(24)
    shuffled = Episodes.join([episodes.take([index]) for index in order])
    rows = np.concatenate([np.flatnonzero(episodes.episode_of_decision == i) for i in order])
    assert_same_within_noise(scores(name, agent, episodes)[:, rows], scores(name, agent, shuffled))


def test_an_episode_scored_alone_earns_the_same(trained, monkeypatch):
    name, agent, episodes = trained
    torch.manual_seed(0)
    together = scores(name, agent, episodes)
    monkeypatch.setattr(transitions, "_DECISIONS_AT_ONCE", 1)
    assert_same_within_noise(together, scores(name, agent, episodes))


def test_scoring_leaves_the_snapshot_as_it_is(trained):
    _, agent, episodes = trained
    before = sha256(agent.snapshot())
    agent.drive.score(agent.transitions(episodes))
    assert sha256(agent.snapshot()) == before


@every_drive
def test_a_drive_learns_without_touching_the_encoder(name):
    trainer = small(name, ppo={"epochs": 0})
    before = {key: p.clone() for key, p in trainer.learner.agent.named_parameters()}
    trainer.train(1)
    now = dict(trainer.learner.agent.named_parameters())
    assert all(map(torch.equal, before.values(), now.values())) == (name in ("re3", "none"))
    for key, parameter in now.items():
        learns = key.startswith("drive.") and parameter.requires_grad
        assert (parameter.grad is not None) == learns, key
        if not learns and "slow" not in key:
            assert torch.equal(parameter, before[key]), key


class OneStepWorld(NoiseWorld):
    def reset(self, rng):
        self.rng, self.left = rng, 1
        return self.observe()


@every_drive
def test_episodes_of_one_decision_train(name):
    trainer = small(name, world=OneStepWorld, episodes=2)
    for rollout in (1, 2):
        assert np.isfinite([*trainer.train(rollout).values()]).all()
    assert np.isfinite(trainer.play(3).rewards).all()


@pytest.mark.parametrize("name", ["apt", "cic", "re3", "proto_rl"])
def test_an_empty_memory_pays_nothing_until_the_warm_up_fills_it(name):
    trainer, fresh = small(name), Agent(DriveSettings(drive=name))
    episodes = trainer.play(1)
    assert not fresh.drive.score(fresh.transitions(episodes)).any()
    assert (episodes.rewards > 0).all()


@every_drive
def test_an_interrupted_run_resumes_bit_for_bit(name):
    settings = {"drive_update": {"steps": 2, "batch_size": 9}, "learner": {"threads": 2}}
    straight = small(name, **settings)
    straight.train(1)
    saved = straight.learner.snapshot(), straight.learner.optimizer_state()
    metrics = straight.train(2)
    resumed = small(name, **settings)
    resumed.learner.restore(*saved)
    assert resumed.train(2) == metrics
    assert sha256(resumed.learner.snapshot()) == sha256(straight.learner.snapshot())


@pytest.mark.parametrize(("name", "millions"), PUBLISHED_MILLIONS_OF_PARAMETERS.items())
def test_networks_have_their_published_sizes(name, millions):
    drive = outline(DriveSettings(drive=name))
    count = sum(parameter.numel() for parameter in drive.parameters())
    assert count / 1e6 == pytest.approx(millions, abs=0.005, rel=0.002)
