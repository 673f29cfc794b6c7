import mujoco
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from flywill.worlds.arena import Arena
from flywill.worlds.interface import Ending, Primitive
from flywill.worlds.layout import LAYOUT_RULES, Layout, draw_layout
from flywill.worlds.settings import WorldSettings

NO_OBSTACLES = np.empty((0, 2))


def started(sources=((30.0, 30.0),), **settings):
    arena = Arena(WorldSettings(**settings))
    observation = arena.reset(np.random.default_rng(0), Layout(np.array(sources), NO_OBSTACLES))
    return arena, observation


@pytest.mark.parametrize(
    ("task", "sources", "counts", "gaps", "obstacle_box"),
    [
        ("arena", 3, (12, 50), (15, 4, 5, 5), ((-45, -45), (45, 45))),
        ("odor", 1, (3, 5), (10, 3, 4, 4), ((6, -8), (20, 8))),
    ],
)
def test_layouts_keep_their_distances(task, sources, counts, gaps, obstacle_box):
    rng, seen = np.random.default_rng(0), set()
    for _ in range(300):
        odors, obstacles = draw_layout(
            LAYOUT_RULES[task], WorldSettings(task=task).obstacle_range, rng
        )
        seen.add(len(obstacles))
        assert len(odors) == sources
        assert (pdist(odors) >= 12).all()
        least = (
            np.hypot(*odors.T),
            np.hypot(*obstacles.T),
            cdist(odors, obstacles),
            pdist(obstacles),
        )
        assert all(distances.min() >= gap for distances, gap in zip(least, gaps, strict=True))
        assert ((obstacles >= obstacle_box[0]) & (obstacles <= obstacle_box[1])).all()
    assert (min(seen), max(seen)) == counts


@pytest.mark.parametrize("task", LAYOUT_RULES)
def test_the_most_obstacles_allowed_do_fit(task):
    rules, rng = LAYOUT_RULES[task], np.random.default_rng(0)
    most = rules.most_obstacles
    assert all(len(draw_layout(rules, (most, most), rng).obstacles_mm) == most for _ in range(20))


def test_an_episode_starts_standing_on_the_floor():
    arena, observation = started()
    mujoco.mj_forward(arena.model, arena.data)
    assert arena.data.contact.dist.min() > -0.01
    np.testing.assert_allclose(arena.position_mm, (0, 0, 0.98), atol=0.03)
    assert arena.heading_rad == 0
    assert not observation.proprioception[45:90].any()


def test_odour_is_the_weighted_inverse_square_at_the_known_sensor_places():
    sources = np.array([[3.0, 2.0, 2.0], [-1.0, 4.0, 2.0]])
    arena, observation = started(sources[:, :2])
    rotation = arena.data.body("fly/c_thorax").xmat.reshape(3, 3)
    for side, sign in enumerate((1, -1)):
        offsets = np.array([[0.309, sign * 0.150, -0.423], [0.509, sign * 0.158, -0.050]])
        palp, antenna = (1 / cdist(arena.position_mm + offsets @ rotation.T, sources) ** 2).sum(1)
        assert observation.odor[side] == pytest.approx(0.1 * palp + 0.9 * antenna, rel=1e-3)


def test_proprioception_is_in_the_body_frame_as_mujoco_reports_it():
    arena, _ = started()
    for _ in range(4):
        felt = arena.step(Primitive.HARD_LEFT).observation.proprioception
    model, data = arena.model, arena.data
    mujoco.mj_forward(model, data)
    thorax, velocity = data.body("fly/c_thorax"), np.empty(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, thorax.id, velocity, True)
    gravity = thorax.xmat.reshape(3, 3).T @ (0, 0, -1)
    expected = [data.actuator_length[:45], data.actuator_velocity[:45], thorax.xpos[2:], gravity]
    assert abs(arena.heading_rad) > 1
    np.testing.assert_allclose(
        felt, np.concatenate([*expected, velocity[3:], velocity[:3]]), rtol=1e-5, atol=1e-5
    )


def test_the_odour_task_pays_for_approach_and_ends_at_the_source():
    arena, _ = started([(5.0, 0.0)], task="odor")
    rewards, ending = [], None
    while ending is None:
        _, reward, ending = arena.step(Primitive.FORWARD)
        rewards.append(reward)
    left_mm = np.hypot(*(arena.position_mm[:2] - (5, 0)))
    assert ending == Ending.REACHED_SOURCE
    assert left_mm <= 2
    assert sum(rewards) == pytest.approx(5 - left_mm - 0.01 * len(rewards) + 10)


def test_the_arena_pays_once_for_entering_a_source_and_runs_to_its_time_limit():
    arena, _ = started([(3.0, 0.0)], episode_decisions=4)
    outcomes = [arena.step(Primitive.FORWARD) for _ in range(4)]
    assert sorted(outcome.task_reward for outcome in outcomes) == [0, 0, 0, 10]
    assert [outcome.ending for outcome in outcomes] == [None, None, None, Ending.TIME_LIMIT]


def test_leaving_the_arena_outranks_the_time_limit():
    arena, _ = started(episode_decisions=1)
    arena.data.qpos[1] = -61
    assert arena.step(Primitive.STOP).ending == Ending.LEFT_ARENA


def test_a_fall_takes_five_low_decisions_in_a_row():
    arena, _ = started()
    arena.data.qpos[2:7] = (0, 0, 1, 0, 0)  # on its back, where grooming holds it
    assert [arena.step(Primitive.GROOM).ending for _ in range(5)] == [None] * 4 + [Ending.FELL]


@pytest.mark.parametrize("velocity", [np.nan, 1e9, 1e30])
def test_divergence_ends_the_episode_and_leaves_no_trace(velocity, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arena, _ = started(task="odor")
    clean = arena.step(Primitive.LEFT).observation
    arena.data.qvel[6:] = velocity
    observation, reward, ending = arena.step(Primitive.FORWARD)
    assert (reward, ending) == (0, Ending.DIVERGED)
    np.testing.assert_equal(observation, clean)
    assert np.isfinite(arena.position_mm).all()
    assert not list(tmp_path.iterdir())

    arena.reset(np.random.default_rng(0), arena.layout)
    np.testing.assert_equal(arena.step(Primitive.LEFT).observation, clean)
