import os

import gymnasium
import joblib
import numpy as np
import pytest

from calibration.gate import gait_checks, gate, mishap_checks
from calibration.trials import Purpose, Scene, play, play_on_all_cores
from flywill import FlywillError
from flywill.worlds.arena import Arena
from flywill.worlds.fast import FAST, FELT_VELOCITIES, FastParameters
from flywill.worlds.interface import Primitive
from flywill.worlds.settings import WorldSettings

OPEN_TRIALS = 30


def failed(checks):
    return [check for check in checks if not check.passed]


@pytest.fixture(scope="module", autouse=True)
def as_nice_as_ray():
    """Trials take all cores, and would starve the Ray workers of a test that runs beside them."""
    with joblib.parallel_config("loky", initializer=os.nice, initargs=(15,)):
        yield


@pytest.fixture(scope="module")
def exact():
    return play_on_all_cores(None, Purpose.GATE, OPEN_TRIALS, Scene.OPEN_FLOOR)


def test_fast_physics_passes_a_short_gate_on_an_open_floor(exact):
    fast = play_on_all_cores(FAST, Purpose.GATE, OPEN_TRIALS, Scene.OPEN_FLOOR)
    assert not failed([*gait_checks(exact, fast), *mishap_checks(exact, fast)])
    unblurred = play_on_all_cores(
        FAST._replace(jitter=()), Purpose.GATE, OPEN_TRIALS, Scene.OPEN_FLOOR
    )
    assert not failed(gait_checks(exact, unblurred))


def test_obstacles_block_and_topple_the_fly_as_often():
    checks = list(gate({Scene.CROWD: 30, Scene.HEAD_ON: 8}))
    assert not failed(checks)
    assert {check.name: check.value for check in checks}["head_on: forward decisions blocked"] > 0.7


def test_the_gate_refuses_a_coarse_step_that_was_not_fitted(exact):
    unfitted = FastParameters(FAST.steps_per_decision, *[1] * (len(FAST) - 2))
    fast = play_on_all_cores(unfitted, Purpose.GATE, OPEN_TRIALS, Scene.OPEN_FLOOR)
    assert len(failed(gait_checks(exact, fast))) > 3


def test_a_coarse_step_gets_the_mean_of_the_exact_controls_it_spans():
    exact, fast = (Arena(WorldSettings(physics=name)) for name in ("exact", "fast"))
    for arena in (exact, fast):
        arena.reset(np.random.default_rng(0))
    for primitive in Primitive:
        ticks, steps = exact.controller.plan(primitive), fast.controller.plan(primitive)
        edges = np.linspace(0, 1000, FAST.steps_per_decision + 1).round(6).astype(int)
        np.testing.assert_allclose(steps, [part.mean(0) for part in np.split(ticks, edges[1:-1])])


def test_jitter_blurs_the_velocities_felt_in_walking_and_moves_nothing():
    plain, blurred = (
        play(model, Purpose.GATE, range(4), Scene.OPEN_FLOOR)
        for model in (FAST._replace(jitter=()), FAST)
    )
    np.testing.assert_array_equal(plain.yaw_deg_s, blurred.yaw_deg_s)
    noise = blurred.proprioception - plain.proprioception
    walking = ~np.isin(plain.actions, [Primitive.STOP, Primitive.GROOM])
    assert not noise[~walking].any()
    assert not np.delete(noise, FELT_VELOCITIES, axis=2).any()
    assert noise[walking].std(0)[FELT_VELOCITIES] == pytest.approx(FAST.jitter, rel=0.25)


def test_fast_physics_leaves_the_exact_model_as_it_was():
    def walk():
        arena = Arena(WorldSettings())
        arena.reset(np.random.default_rng(0))
        return arena.step(Primitive.LEFT).observation.proprioception

    before = walk()
    Arena(WorldSettings(physics="fast"), fast=FAST._replace(floor_friction=3))
    np.testing.assert_array_equal(walk(), before)


def test_the_ball_refuses_fast_physics():
    with pytest.raises(FlywillError, match="arena alone"):
        gymnasium.make("flywill/Ball-v0", physics="fast")
