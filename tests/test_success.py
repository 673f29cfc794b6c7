import json

import numpy as np
import pytest
import torch
from support.commands import run_flywill

from flywill.agent.policy import Policy
from flywill.drives.skills import Skills
from flywill.evaluation.odor_trials import Trial, play_trial, summarise
from flywill.evaluation.pilot import Trained
from flywill.evaluation.settings import SuccessSettings
from flywill.worlds.arena import Arena
from flywill.worlds.interface import Ending, Primitive
from flywill.worlds.layout import Layout
from flywill.worlds.settings import WorldSettings


class SourceAhead(Arena):
    def reset(self, rng):
        return super().reset(rng, Layout(np.array([[8.0, 0]]), np.empty((0, 2))))


def trial_preferring(primitive, greedy):
    """A policy whose preference is so slight that only a greedy choice shows it."""
    policy = Policy(0)
    policy.actor.output.weight.data.zero_()
    policy.actor.output.bias.data = 1e-3 * torch.eye(7)[primitive]
    arena = SourceAhead(WorldSettings(task="odor", physics="fast", episode_decisions=7))
    return play_trial(Trained(policy, Skills()), arena, SuccessSettings(greedy=greedy), 0)


def test_walking_straight_at_a_source_reaches_it():
    ending, task_return, closest_mm = trial_preferring(Primitive.FORWARD, greedy=True)
    assert (ending, closest_mm <= 2) == (Ending.REACHED_SOURCE, True)
    assert task_return == pytest.approx(10 + 8 - closest_mm - 0.05, abs=0.02)


def test_grooming_or_sampling_at_random_does_not():
    assert trial_preferring(Primitive.GROOM, greedy=True).closest_mm == pytest.approx(8)
    assert trial_preferring(Primitive.FORWARD, greedy=False).ending == Ending.TIME_LIMIT


def test_the_interval_is_wilsons():
    summary = summarise([Trial(Ending.REACHED_SOURCE, 30, 1)] * 8 + [Trial(Ending.FELL, 5, 11)] * 2)
    assert (summary["success_rate"], summary["mean_return"]) == (0.8, 25)
    z = 1.959964
    centre, half = 8 + z**2 / 2, z * np.sqrt(8 * 2 / 10 + z**2 / 4)
    assert summary["interval_95"] == pytest.approx((centre + np.array([-half, half])) / (10 + z**2))


def test_the_command_tests_any_policy_in_the_odour_task(reference_run):
    arguments = "success", reference_run, "--episodes", 3, "--physics", "fast", "--json"
    result = json.loads(run_flywill(*arguments).stdout)
    assert (result["trained_decisions"], result["physics"], result["greedy"]) == (64, "fast", True)
    assert sum(result["endings"].values()) == 3
    assert result["success_rate"] == result["endings"]["reached_source"] / 3
