"""All recordings here are synthetic."""

import math

import numpy as np
import pytest

from flywill.evaluation.recording import Recording, smooth
from flywill.evaluation.settings import TurnSettings
from flywill.evaluation.turns import find_turns


def recording(yaw, forward=0.0, lateral=0.0, activity=None):
    return Recording("", np.full(len(yaw), forward), np.full(len(yaw), lateral), yaw, activity)


def bumps(samples, peaks):
    at = np.arange(samples)
    return sum(height * np.exp(-(((at - place) / 15) ** 2)) for place, height in peaks.items())


def test_turns_are_peaks_past_the_threshold_and_bias_is_positive_to_the_right():
    yaw = bumps(2000, {200: 300, 500: -300, 800: 150, 1100: -400, 1400: -250})
    turns = find_turns(recording(yaw))
    assert (turns.left.tolist(), turns.right.tolist()) == ([200], [500, 1100, 1400])
    assert turns.bias == pytest.approx(math.log(3))
    assert find_turns(recording(-yaw)).bias == pytest.approx(-math.log(3))
    assert len(find_turns(recording(yaw), TurnSettings(threshold=100)).left) == 2


def test_forty_seconds_at_each_end_are_left_out():
    turns = find_turns(recording(bumps(90_000, {1999: 300, 88_000: 300})))
    assert turns.left.tolist() == [88_000]
    turns = find_turns(recording(bumps(90_000, {2000: 300, 88_001: 300})))
    assert turns.left.tolist() == [2000]


def test_a_turn_held_from_before_the_trim_is_one_merged_turn():
    yaw = np.repeat([0.0, 300, 0, 300, 0, 300], [100, 400, 500, 5000, 3000, 1000])
    assert find_turns(recording(yaw)).left_onsets == pytest.approx([1000], abs=5)


def test_an_undefined_bias_says_why():
    leftward = recording(bumps(500, {200: 300}))
    assert (find_turns(leftward).bias, find_turns(leftward).why_undefined) == (
        None,
        "no right turns",
    )
    assert "nothing is left" in find_turns(leftward, TurnSettings(trim_s=40)).why_undefined


def test_smoothing_is_a_cubic_fit_to_25_samples():
    trace = np.random.default_rng(0).normal(size=100)
    assert smooth(trace)[50] == pytest.approx(np.polyfit(np.arange(-12, 13), trace[38:63], 3)[-1])


def test_the_stationary_fraction_needs_both_speeds_low():
    yaw = np.repeat([10.0, 30.0], [3000, 1000])
    assert find_turns(recording(yaw, 0.5)).stationary_fraction == pytest.approx(0.75, abs=0.01)
    assert find_turns(recording(yaw, -1.5)).stationary_fraction == 0


def test_a_steady_left_turn_draws_an_anticlockwise_circle():
    path = recording(np.full(200, 90.0), forward=np.pi).path_mm()  # radius 2 mm, in 4 s
    np.testing.assert_allclose(path[::50], [(0, 0), (2, 2), (0, 4), (-2, 2), (0, 0)], atol=1e-3)
    np.testing.assert_allclose(recording(np.zeros(50), lateral=3).path_mm()[-1], (0, 3))


def test_half_an_hour_of_activity_falls_into_as_many_bins_as_a_fly_has_volumes():
    decisions = np.arange(18_000)
    layer = np.stack([decisions, -decisions], axis=1).astype(float)
    edges, means = recording([], activity=lambda name: layer).binned_activity("any")
    exact_bins = decisions * 100 // 532
    assert means.shape == (3384, 2)
    np.testing.assert_allclose(edges, 0.532 * np.arange(3384))
    np.testing.assert_allclose(
        means[:, 0], np.bincount(exact_bins, decisions) / np.bincount(exact_bins)
    )
