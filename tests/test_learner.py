import copy

import numpy as np
import pytest
import torch
from support.toy_worlds import CueWorld, NoiseWorld, Trainer

from flywill import FlywillError
from flywill.agent.episodes import Episodes
from flywill.cluster.metrics import episode_metrics
from flywill.learners.advantages import advantages_and_returns
from flywill.learners.settings import PPOSettings
from flywill.worlds.arena import Arena
from flywill.worlds.interface import Ending
from flywill.worlds.settings import WorldSettings


def short_arena():
    return Arena(WorldSettings(episode_decisions=3))


def test_ppo_solves_a_task_that_needs_memory():
    ppo = {"epochs": 3, "learning_rate": 1e-3, "minibatch_episodes": 32, "entropy_weight": 0.02}
    trainer = Trainer("none", CueWorld, episodes=64, ppo=ppo)
    for rollout in range(1, 21):
        trainer.train(rollout)
    # Without memory no policy can be right more than half of the time.
    assert trainer.play(99, range(200)).task_rewards.sum() / 200 > 0.9


@pytest.mark.parametrize("world", [NoiseWorld, short_arena])
def test_before_its_first_step_the_learner_reproduces_the_actors_log_probabilities(world):
    trainer = Trainer("diayn", world, episodes=3, ppo={"epochs": 2})
    trainer.learner.agent.policy.actor.output.weight.data *= 300  # far from uniform
    for rollout in (1, 2):
        metrics = trainer.train(rollout)
        assert metrics["ppo/first_log_probability_error"] < 1e-5
        assert metrics["ppo/log_probability_change"] > 1e-3


@pytest.mark.parametrize(
    ("ending", "on_leaving", "worth"),
    [
        (Ending.TIME_LIMIT, False, 8),
        (Ending.FELL, True, 0),
        (Ending.DIVERGED, True, 0),
        (Ending.REACHED_SOURCE, True, 0),
        (Ending.LEFT_ARENA, False, 0),
        (Ending.LEFT_ARENA, True, 8),
    ],
)
def test_only_a_time_limit_bootstraps(ending, on_leaving, worth):
    episodes = Episodes(*[None] * len(Episodes._fields))._replace(
        lengths=np.array([2, 1]),
        endings=np.array([ending, Ending.FELL]),
        values=np.array([3.0, 5.0, 8.0, 100.0, 1000.0]),
        rewards=np.array([1.0, 2.0, 70.0]),
        actions=np.zeros(3),
    )
    settings = PPOSettings(gamma=0.9, gae_lambda=0.5, bootstrap_on_leaving=on_leaving)
    advantages, returns = advantages_and_returns(episodes, settings)
    last = 2 + 0.9 * worth - 5
    np.testing.assert_allclose(advantages, [1 + 0.9 * 5 - 3 + 0.45 * last, last, -30])
    np.testing.assert_allclose(returns, advantages + np.array([3, 5, 100]))


@torch.no_grad()
def test_the_bootstrap_value_is_that_of_the_true_last_observation():
    observations = []

    class Watched(NoiseWorld):
        def observe(self):
            observations.append(super().observe())
            return observations[-1]

    trainer = Trainer("diayn", Watched, episodes=1)
    observations.clear()
    episode, policy = trainer.play(1), trainer.learner.agent.policy
    features = policy.encoder(*(torch.tensor(np.array(s)) for s in zip(*observations, strict=True)))
    skill = torch.tensor(episode.skills).expand(len(features), -1)
    _, values = policy(features, skill, torch.arange(len(features)))
    assert len(observations) == episode.decisions + 1 > 2
    np.testing.assert_allclose(episode.values, values, atol=1e-5)


def test_updates_equal_ppo_written_out_plainly():
    trainer = Trainer("diayn", ppo={"epochs": 3, "target_kl": 9, "clip": 0.001})
    episodes, plain = trainer.play(1), copy.deepcopy(trainer.learner.agent.policy)
    episodes = episodes._replace(rewards=episodes.rewards + 5)  # past RLlib's default value clip
    trainer.learner.update(episodes, 1)

    advantages, returns = map(torch.tensor, advantages_and_returns(episodes, PPOSettings()))
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    senses = [torch.tensor(sense[episodes.state_of_decision]) for sense in episodes[3:6]]
    skill = torch.tensor(episodes.skills[episodes.episode_of_decision])
    actions = torch.tensor(episodes.actions)
    old = torch.distributions.Categorical(logits=torch.tensor(episodes.logits)).log_prob(actions)
    optimizer = torch.optim.Adam(plain.parameters(), 3e-4, eps=1e-5)
    for _ in range(3):
        logits, values = plain(
            plain.encoder(*senses), skill, torch.tensor(episodes.step_of_decision)
        )
        choice = torch.distributions.Categorical(logits=logits)
        ratio = (choice.log_prob(actions) - old).exp()
        surrogate = torch.min(ratio * advantages, ratio.clamp(0.999, 1.001) * advantages)
        loss = -surrogate + 0.5 * (returns - values) ** 2 - 0.001 * choice.entropy()
        optimizer.zero_grad()
        loss.mean().backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        optimizer.step()
    ours = dict(trainer.learner.agent.policy.named_parameters())
    torch.testing.assert_close(ours, dict(plain.named_parameters()), atol=1e-5, rtol=0)


@pytest.mark.parametrize(("given", "eye_rate"), [(None, 1e-3), (1e-4, 1e-4), (0, 0)])
def test_the_eye_learns_at_its_own_rate(given, eye_rate):
    """Adam's first step moves a weight with a clear gradient by just the rate."""
    ppo = {"epochs": 1, "learning_rate": 1e-3, "eye_learning_rate": given}
    trainer = Trainer("diayn", ppo=ppo)
    before = trainer.learner.snapshot()
    trainer.train(1)
    for part, rate in (("encoder.eye", eye_rate), ("actor", 1e-3), ("encoder.odor.", 1e-3)):
        moves = [
            np.abs(after - before[name]).max()
            for name, after in trainer.learner.snapshot().items()
            if name.startswith(f"policy.{part}")
        ]
        assert max(moves) == pytest.approx(rate, rel=0.05), part


def test_an_update_ends_at_the_first_minibatch_that_has_strayed():
    trainer = Trainer("rnd", ppo={"epochs": 5, "target_kl": 1e-9, "learning_rate": 1e-2})
    assert trainer.train(1)["ppo/steps"] == 1
    assert trainer.learner.optimizer_state()["policy.actor.output.bias/step"] == 1


def test_diverging_physics_ends_that_episode_alone_and_is_counted():
    trainer = Trainer("rnd", short_arena, episodes=2, ppo={"epochs": 1})
    undisturbed = trainer.play(1)
    second = trainer.actor._worlds[1]
    real_step = second.step

    def explode(primitive):
        second.data.qvel[:] = np.inf
        return real_step(primitive)

    second.step = explode
    episodes = trainer.play(1)
    assert episodes.lengths.tolist() == [3, 1]
    np.testing.assert_array_equal(episodes.proprioception[:4], undisturbed.proprioception[:4])
    counts = episode_metrics(episodes)
    assert (counts["endings/diverged"], counts["endings/time_limit"]) == (1, 1)
    assert np.isfinite(list(trainer.learner.update(episodes, 1).values())).all()


def test_a_reward_that_is_not_finite_stops_training():
    trainer = Trainer("diayn")
    trainer.learner.agent.drive.discriminator[0].bias.data[0] = np.nan
    with pytest.raises(FlywillError, match="reward that is not finite"):
        trainer.play(1)


def test_bfloat16_gives_nearly_the_gradient_of_float32():
    gradients = []
    for precision in ("float32", "bfloat16"):
        trainer = Trainer("diayn", learner={"precision": precision}, ppo={"epochs": 1})
        assert trainer.train(1)["ppo/first_log_probability_error"] < 1e-3
        moments = trainer.learner.optimizer_state()  # after one step, a tenth of the gradient
        gradients.append({k: v for k, v in moments.items() if k.endswith("/exp_avg")})
    errors = [
        np.linalg.norm(gradients[1][name] - plain) / np.linalg.norm(plain)
        for name, plain in gradients[0].items()
    ]
    assert 1e-4 < np.median(errors) < 0.05
    assert max(errors) < 0.25
