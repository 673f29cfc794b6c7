"""Collecting the next rollout while the learner works."""

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from support.commands import SMOKE, background, run_flywill, wait_until
from support.plain_training import play_plainly
from support.toy_worlds import CueWorld, Trainer

import flywill
from flywill.cluster.settings import RunSettings
from flywill.learners.lag import catch_up
from flywill.learners.learner import Learner
from flywill.storage.bundle import sha256
from flywill.storage.run import Run

OVERLAPPED = (*SMOKE, "--physics", "fast", "--rollout.overlap")


def test_overlap_lags_by_exactly_one_rollout_through_a_kill_and_an_extension(tmp_path):
    run, log = tmp_path / "run", tmp_path / "log"
    with background(*OVERLAPPED, "--decisions", 1000, "--out", run, log=log) as driver:
        wait_until(lambda: "rollout 2" in log.read_text(), driver)
    rollouts = flywill.status(run)["rollouts"] + 3
    finishing = *OVERLAPPED, "--exact-after", 16 * (rollouts - 2)
    for budget in (16 * (rollouts - 1), 16 * rollouts):
        run_flywill(*finishing, "--decisions", budget, "--actors", 1, "--out", run)

    # The same schedule, one step after another and without Ray.
    settings = RunSettings.parse(Run(run).settings())
    learner = Learner(settings, settings.seed)
    learner.warm_up(play_plainly(settings, learner.snapshot(), 0, "fast"))
    versions = [learner.snapshot()]
    for rollout in range(1, rollouts + 1):
        physics = "fast" if rollout <= rollouts - 2 else "exact"
        episodes = play_plainly(settings, versions[max(0, rollout - 2)], rollout, physics)
        learner.update(episodes, rollout, lagged=rollout > 1)
        versions.append(learner.snapshot())
    saved = Run(run).latest()
    assert (saved.weights_sha256, sha256(saved.lagged)) == tuple(map(sha256, versions[:-3:-1]))
    metrics = pq.read_table(run / "metrics.parquet").to_pydict()
    for per_s, collect_s in zip(
        metrics["time/decisions_per_s"], metrics["time/collect_s"], strict=True
    ):
        assert per_s <= 16 / collect_s


@pytest.mark.parametrize("favour", [0, 1.5, 9])
def test_a_weight_is_the_ratio_of_present_to_older_probability(favour):
    trainer = Trainer("diayn", episodes=70)
    episodes, policy = trainer.play(1), trainer.learner.agent.policy
    policy.actor.output.bias.data[2] += favour
    policy.critic.output.bias.data += 3
    caught_up, weights = catch_up(episodes, policy, trainer.learner.agent.features(episodes))

    older = torch.tensor(episodes.logits).softmax(1)[:, 2].numpy()
    expected = np.exp(favour * (episodes.actions == 2)) / (1 + older * np.expm1(favour))
    np.testing.assert_allclose(weights, expected.clip(max=10), rtol=1e-4)
    np.testing.assert_allclose(caught_up.values, episodes.values + 3, atol=1e-4)


def test_lagged_ppo_solves_a_task_that_needs_memory():
    ppo = {"epochs": 3, "learning_rate": 1e-3, "minibatch_episodes": 32, "entropy_weight": 0.02}
    trainer = Trainer("none", CueWorld, episodes=64, ppo=ppo)
    episodes = trainer.play(1)
    for rollout in range(1, 26):
        ahead = trainer.play(rollout + 1)
        assert trainer.learner.update(episodes, rollout, lagged=True)["ppo/steps"] > 0
        episodes = ahead
    assert trainer.play(99, range(200)).task_rewards.sum() / 200 > 0.9
