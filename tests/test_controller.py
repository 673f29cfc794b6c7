import numpy as np
import pytest
from support.stock_flygym import DESCENDING, NO_REFLEX_INPUT, stock_controller

from flywill.worlds.body import ACTUATED_DOFS
from flywill.worlds.controller import Controller
from flywill.worlds.grooming import GROOMING_DOFS, Grooming, fitted_cycle
from flywill.worlds.grooming_file import read_grooming
from flywill.worlds.interface import Primitive

PHASES = np.random.default_rng(0).uniform(0, 2 * np.pi, 6)
GROOMED = [[dof.name for dof in ACTUATED_DOFS].index(name) for name in GROOMING_DOFS]


def test_walking_controls_equal_flygyms_over_switching_primitives():
    ours, theirs = Controller(np.zeros(51), PHASES, 1e-4, fitted_cycle()), stock_controller(PHASES)
    for primitive in map(Primitive, [1, 0, 6, 3, 5, 4, 2, 1]):
        controls = ours.plan(primitive)
        actions = [theirs.step(DESCENDING[primitive], NO_REFLEX_INPUT) for _ in range(1000)]
        if primitive == Primitive.GROOM:
            continue  # the decisions after it show that the oscillators ran on
        np.testing.assert_allclose(controls[:, :42], [a.joint_angles for a in actions], atol=1e-6)
        np.testing.assert_array_equal(controls[:, 42:45], 0)
        np.testing.assert_array_equal(controls[:, 45:], [a.adhesion_onoff for a in actions])


def test_grooming_blends_in_loops_and_holds_the_other_legs():
    clip = np.random.default_rng(1).normal(size=(12, 17))
    controller = Controller(np.zeros(51), PHASES, 1e-4, Grooming(clip, 100.0))
    support = controller.plan(Primitive.FORWARD)[-1]
    bout = np.concatenate([controller.plan(Primitive.GROOM) for _ in range(2)])

    groomed = bout[:, GROOMED]
    np.testing.assert_allclose(groomed[0], support[GROOMED])
    np.testing.assert_allclose(groomed[200], 0.6 * support[GROOMED] + 0.4 * clip[2])
    np.testing.assert_allclose(groomed[1150], (clip[11] + clip[0]) / 2)
    np.testing.assert_allclose(groomed[1500], clip[3])
    held = np.setdiff1d(np.arange(45), GROOMED)
    assert (bout[:, held] == support[held]).all()
    assert (bout[:, 45:] == (0, 1, 1, 0, 1, 1)).all()

    assert not controller.plan(Primitive.STOP)[:, 42:45].any()
    np.testing.assert_allclose(controller.plan(Primitive.GROOM)[700, GROOMED], clip[7])


def test_the_built_in_cycle_is_the_published_fit(real_data):
    path = real_data / "grooming" / "cycle_fit.csv"
    fit = np.genfromtxt(path, delimiter=",", names=True, dtype=None)
    assert tuple(fit["dof"]) == GROOMING_DOFS
    times_s = np.arange(0, 10_000, 37) * 1e-4
    phase = 2 * np.pi * times_s[:, None] / 0.35
    expected = fit["mean"] + sum(
        fit[f"cos{k}"] * np.cos(k * phase) + fit[f"sin{k}"] * np.sin(k * phase) for k in range(1, 5)
    )
    np.testing.assert_allclose(fitted_cycle().at(times_s), expected, atol=1e-9)


def test_the_built_in_cycle_follows_the_real_fly(real_data):
    clip = read_grooming(real_data / "grooming" / "antennal_grooming.csv")
    error = fitted_cycle().at(np.arange(35) / 100) - clip.angles_rad
    assert clip.frame_rate_hz == 100
    assert np.sqrt(np.mean(error**2)) == pytest.approx(0.025, abs=0.001)
