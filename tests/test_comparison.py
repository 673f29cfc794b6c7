"""Sum and difference, coverage, and the ranking. All cohorts here are synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from flywill.evaluation import behaviour, comparison
from flywill.evaluation.recording import AGENT_LAYERS, REGION, Recording
from flywill.evaluation.sum_difference import sum_difference
from flywill.evaluation.turns import find_turns


def coded(seed, layers):
    """a - b is yaw and a + b is forward speed, each with as much noise again: r = √½."""
    rng = np.random.default_rng(seed)
    yaw, forward, *noise = lfilter([1], [1, -0.999], rng.normal(size=(12, 360_000))) / 22.4
    a, b = (forward + yaw) / 2 + noise[0] / 2**0.5, (forward - yaw) / 2 + noise[1] / 2**0.5
    if layers == (REGION,):
        activity = np.stack([b, a], 1)[::5]
    else:  # the second and fifth largest of ten components
        sources = np.stack([noise[2], -a, noise[3], noise[4], b, *noise[5:]], 1)[::5]
        axes = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 10)))[0]
        activity = sources * 0.6 ** np.arange(10) @ axes.T
    return Recording("", forward, 0 * yaw, 100 * yaw, lambda _: activity, layers)


def correlated(recordings):
    return sum_difference(recordings, [find_turns(recording) for recording in recordings])


@pytest.mark.parametrize(
    ("layers", "pair"), [(AGENT_LAYERS, "PC 2, PC 5"), ((REGION,), "right, left")]
)
def test_a_planted_sum_difference_code_is_recovered(layers, pair):
    rows, points = correlated([coded(seed, layers) for seed in range(3)])
    assert rows[0]["pair"] == pair
    assert [row["r"] for row in rows] == pytest.approx([0.5**0.5] * 4, abs=0.04)
    plotted = np.corrcoef(points["difference"], points["yaw_deg_s"])[0, 1]
    assert plotted == pytest.approx(rows[0]["r"], abs=0.02)


def test_individuals_that_keep_still_do_not_dilute_the_held_out_correlations():
    walkers, unrelated = ([coded(first + i, (REGION,)) for i in range(3)] for first in (0, 3))
    pace = np.where(np.arange(360_000) < 1500, 1, 0.01)  # they walk only before the trim ends
    still = [
        replace(walker, forward_mm_s=other.forward_mm_s * pace, yaw_deg_s=other.yaw_deg_s * pace)
        for walker, other in zip(walkers, unrelated, strict=True)
    ]
    rows, _ = correlated(walkers + still)
    assert [row["r"] for row in rows[1::2]] == pytest.approx([0.5**0.5] * 2, abs=0.04)


def test_walking_that_the_trim_removes_does_not_count_as_walking():
    def stops_early(walker):
        pace = np.where(np.arange(9000) < 1500, 1, 0.01)  # for 30 s of three minutes
        forward, yaw = 3 + walker.forward_mm_s[:9000], walker.yaw_deg_s[:9000]
        return Recording("", forward * pace, 0 * yaw, yaw * pace, walker.activity, walker.layers)

    rows, _ = correlated([stops_early(coded(seed, (REGION,))) for seed in range(3)])
    assert [row["r"] for row in rows[1::2]] == [None, None]


def test_a_long_walk_with_two_minutes_of_imaging_is_not_held_out():
    def imaged_briefly(fly):
        return replace(fly, activity=lambda layer: fly.activity(layer)[:1200])

    rows, _ = correlated([imaged_briefly(coded(seed, (REGION,))) for seed in range(3)])
    assert [row["r"] is None for row in rows] == [False, True] * 2


def test_start_up_alone_makes_a_published_correlation_but_no_held_out_one():
    def circling(seed, samples=30_000):
        rng = np.random.default_rng(seed)
        rise = 1 - np.exp(-np.arange(samples) / 100)
        yaw, forward = 280 * rise + rng.normal(size=samples), 3 * rise + rng.normal(size=samples)
        activity = np.outer(rise[::5], [1, -1]) + rng.normal(size=(samples // 5, 2)) / 100
        return Recording("", forward, 0 * yaw, yaw, lambda _: activity, (REGION,))

    published, held_out, *_ = correlated([circling(seed) for seed in range(4)])[0]
    assert published["r"] > 0.9
    assert held_out["r"] == pytest.approx(0, abs=0.06)
    too_short_to_trim = correlated([circling(seed, 6000) for seed in range(4)])[0][1]
    assert too_short_to_trim["r"] is None


def test_activity_that_never_changes_has_no_correlation():
    frozen = replace(coded(0, AGENT_LAYERS), activity=lambda _: np.ones((1000, 20)))
    rows, _ = correlated([frozen])
    assert all(row["r"] is None and "does not vary" in row["why_undefined"] for row in rows)


def test_coverage_counts_cells_for_as_long_as_the_shortest_walk():
    def straight(seconds, forward, lateral):
        return Recording("", *np.tile([[forward], [lateral], [0.0]], 50 * seconds))

    cells = behaviour.cells_visited([straight(10, 5, 0), straight(99, 0, 2)])
    assert [len(each) for each in cells] == [11, 5]
    assert len(np.unique(np.concatenate(cells))) == 15


def test_the_ranking_is_by_mean_distance_with_an_interval_over_seeds(monkeypatch):
    monkeypatch.setattr(comparison, "measures", lambda seed: seed)
    monkeypatch.setattr(comparison, "_why_unranked", lambda lacking, seeds: lacking)
    flies = {"neural": 0.665, "behavioural": 0.605, "ratio": 1.099}
    flies |= {"r_difference_yaw": 0.191, "r_sum_forward": 0.429}
    entries = {
        "lacking": [flies, flies | {"neural": None}],
        "far": [flies | {"r_sum_forward": 0.429 + shift} for shift in (0.25, -0.5, 0.75)],
        "near": [flies | {"neural": 0.665 - 0.014}],
    }
    near, far, lacking = comparison.ranking(entries, comparison.PUBLISHED_FLIES)
    assert (near["name"], near["distance"], near["distance_low"]) == (
        "near",
        pytest.approx(0.2),
        None,
    )
    assert (far["rank"], far["distance"]) == (2, pytest.approx(2))
    assert far["distance_high"] == pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3)
    assert (lacking["rank"], lacking["neural"], lacking["why_undefined"]) == (
        None,
        None,
        ["Neural accuracy"],
    )
