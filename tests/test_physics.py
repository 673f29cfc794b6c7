import copy

import mujoco
import numpy as np
import pytest
from support.stock_flygym import stock_controller, stock_simulation, stock_step

from flywill.worlds.arena import LEG_REACH_MM, Arena, arena_model
from flywill.worlds.fast import FAST, fast_model
from flywill.worlds.interface import Ending, Primitive
from flywill.worlds.layout import Layout
from flywill.worlds.settings import WorldSettings

FAR_SOURCES = np.array([[30.0, 30.0]])


def crowded(gap_mm, nearest_mm):
    """Fifty obstacles packed as tightly as the rules allow, one of them at `nearest_mm`."""
    rows, columns = np.mgrid[-5:6, -5:6].reshape(2, -1)
    centres = gap_mm * np.stack([columns + rows % 2 / 2, rows * np.sqrt(3) / 2], 1) + nearest_mm
    return Layout(FAR_SOURCES, centres[np.hypot(*centres.T).argsort()[:50]])


def obstacle_contacts(model, data):
    """(leg segment, obstacle's x, obstacle's y) for each contact with an obstacle."""
    return {
        (model.geom(leg).name, *data.geom_xpos[obstacle, :2].round(6))
        for pair in data.contact.geom
        for obstacle, leg in (pair, pair[::-1])
        if model.geom(obstacle).name.startswith("obstacle")
    }


@pytest.mark.parametrize("primitive", [Primitive.FORWARD, Primitive.HARD_LEFT])
def test_the_first_20_ms_equal_plain_flygym_with_all_obstacle_pairs(primitive):
    layout = crowded(5, (1.9, 0.9))  # against a front leg
    arena, stock = Arena(WorldSettings()), stock_simulation(layout.obstacles_mm)
    assert (stock.mj_model.nq, stock.mj_model.nu, stock.mj_model.npair) == (76, 51, 1836)
    arena.reset(np.random.default_rng(0), layout)
    start = stock.mj_data.qpos[:] = arena.data.qpos.copy()
    samples = []
    arena.on_sample = lambda: samples.append((arena.data.qpos.copy(), arena.data.qvel.copy()))
    arena.step(primitive)

    controller = stock_controller(np.random.default_rng(0).uniform(0, 2 * np.pi, 6))
    touched = set()
    for _ in range(200):
        stock_step(stock, controller, primitive)
        touched |= obstacle_contacts(stock.mj_model, stock.mj_data)
    assert touched
    assert np.abs(stock.mj_data.qpos - start).max() > 0.1
    np.testing.assert_allclose(samples[0][0], stock.mj_data.qpos, atol=1e-6)
    np.testing.assert_allclose(samples[0][1], stock.mj_data.qvel, atol=1e-3)


@pytest.mark.parametrize("physics", ["exact", "fast"])
@pytest.mark.parametrize(("task", "gap_mm"), [("arena", 5), ("odor", 4)])
def test_leaving_out_distant_pairs_never_loses_a_contact(task, gap_mm, physics):
    layout = crowded(gap_mm, (2.4, 1.0))
    arena = Arena(WorldSettings(task=task, obstacles=(10, 10), physics=physics))
    model = arena_model(50) if physics == "exact" else fast_model(arena_model(50), FAST)
    rng, touched = np.random.default_rng(1), set()
    for throw in range(60):
        arena.reset(rng, layout)
        if throw:  # far faster than any walk, to cross several obstacles within one decision
            arena.data.qvel[:3] = (*rng.uniform(-400, 400, 2), 200)
            arena.data.qpos[2] += 0.5 if throw < 12 else 4  # out of the cage, if still in it
        plain = mujoco.MjData(model)
        plain.qpos, plain.qvel = arena.data.qpos, arena.data.qvel
        plain.mocap_pos[:, :2] = layout.obstacles_mm
        for row in copy.deepcopy(arena.controller).plan(Primitive.FORWARD):
            plain.ctrl = row
            mujoco.mj_step(model, plain)
            touched |= {contact[1:] for contact in obstacle_contacts(model, plain)}
        assert arena.step(Primitive.FORWARD).ending != Ending.DIVERGED
        np.testing.assert_array_equal(arena.data.qpos, plain.qpos)
        if throw >= 8 and len(touched) > arena.model.nmocap:
            break
    assert len(touched) > arena.model.nmocap


def test_no_leg_can_reach_further_than_assumed():
    model = Arena(WorldSettings()).model
    thorax = model.body("fly/c_thorax").id
    legs = {
        g for g in [*model.pair_geom1, *model.pair_geom2] if model.geom(g).name.startswith("fly/")
    }
    assert len(legs) == 36
    assert not model.jnt_pos.any()  # so a segment turns about its own origin
    for geom in legs:
        reach = model.geom_rbound[geom] + np.linalg.norm(model.geom_pos[geom])
        segment = model.geom_bodyid[geom]
        while segment != thorax:
            reach += np.linalg.norm(model.body_pos[segment])
            segment = model.body_parentid[segment]
        assert reach + model.pair_margin.max() < LEG_REACH_MM


def test_half_a_second_of_walking_among_obstacles_equals_plain_flygym_bit_for_bit():
    arena = Arena(WorldSettings())
    layout = crowded(5, (2.5, 1.5))
    arena.reset(np.random.default_rng(0), layout)
    stock, controller = stock_simulation(layout.obstacles_mm), copy.deepcopy(arena.controller)
    stock.mj_data.qpos[:] = arena.data.qpos
    # Islands only reorder sums, but pushing at an obstacle magnifies rounding within 0.2 s.
    stock.mj_model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    for primitive in map(Primitive, (2, 2, 1, 5, 3)):
        arena.step(primitive)
        for row in controller.plan(primitive):
            stock.mj_data.ctrl[:] = row
            stock.step()
    assert np.hypot(*arena.position_mm[:2]) > 0.5
    np.testing.assert_array_equal(arena.data.qpos, stock.mj_data.qpos)


@pytest.mark.parametrize(("primitive", "side"), [(0, 1), (5, 1), (2, -1), (6, -1), (1, 0), (3, 0)])
def test_primitives_do_what_their_names_say(primitive, side):
    arena = Arena(WorldSettings(obstacles=(0, 0)))
    arena.reset(np.random.default_rng(0))
    positions, headings = [], []
    for _ in range(13):
        arena.step(primitive)
        positions.append(arena.position_mm[:2])
        headings.append(arena.heading_rad)
    yaw_deg_s = np.degrees(np.diff(np.unwrap(headings[2:])).sum())
    if side:  # in plain FlyGym the rate depends on the legs' first phases
        assert 200 < side * yaw_deg_s < 800
    else:
        speed_mm_s = np.hypot(*(positions[-1] - positions[2]))
        assert speed_mm_s == pytest.approx(14 if primitive == Primitive.FORWARD else 0, abs=1.5)
        assert abs(yaw_deg_s) < 30


def test_grooming_pins_the_thorax_even_in_mid_air():
    arena = Arena(WorldSettings())
    arena.reset(np.random.default_rng(0))
    arena.data.qpos[2] = 3
    for _ in range(2):
        arena.step(Primitive.GROOM)
    np.testing.assert_allclose(arena.position_mm, (0, 0, 3), atol=1e-3)
    arena.step(Primitive.STOP)
    assert arena.position_mm[2] < 2
