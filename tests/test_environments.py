import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from flywill import FlywillError
from flywill.worlds.grooming import GROOMING_DOFS


@pytest.mark.parametrize(
    ("name", "physics"),
    [*itertools.product(["Arena", "OdorSeeking"], ["exact", "fast"]), ("Ball", "exact")],
)
def test_gymnasium_accepts_the_environment(name, physics):
    environment = gymnasium.make(f"flywill/{name}-v0", physics=physics)
    check_env(environment.unwrapped)
    observation, _ = environment.reset(seed=0)
    shapes = {sense: array.shape for sense, array in observation.items()}
    assert shapes == {"vision": (2, 2, 32, 32), "odor": (2,), "proprioception": (100,)}
    assert environment.action_space == gymnasium.spaces.Discrete(7)


def test_an_arena_reports_its_pose_and_tells_truncation_from_termination():
    environment = gymnasium.make("flywill/Arena-v0", obstacles=(7, 7), episode_decisions=6)
    _, info = environment.reset(seed=0)
    assert len(environment.unwrapped.world.layout.obstacles_mm) == 7
    assert info["position_mm"][:2] == pytest.approx((0, 0))
    for _ in range(6):
        _, _, terminated, truncated, info = environment.step(0)
    assert (terminated, truncated, info["ending"]) == (False, True, "time_limit")
    assert info["heading_rad"] > 0.3

    environment.reset()
    environment.unwrapped.world.data.qvel[:] = np.nan
    observation, _, terminated, truncated, info = environment.step(1)
    assert (terminated, truncated, info["ending"]) == (True, False, "diverged")
    assert observation in environment.observation_space


def test_a_users_grooming_recording_moves_the_joints(tmp_path):
    path = tmp_path / "nod.csv"
    angles = ["0.6" if dof == "c_thorax-c_head-pitch" else "0" for dof in GROOMING_DOFS]
    path.write_text("\n".join(map(",".join, [GROOMING_DOFS, angles, angles])))
    environment = gymnasium.make("flywill/Ball-v0", grooming=path)
    environment.reset(seed=0)
    assert environment.step(4)[0]["proprioception"][42] == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize(
    "options", [{"physics": "exakt"}, {"obstacles": (9, 3)}, {"obstacles": (0, 999)}]
)
def test_wrong_arguments_are_named(options):
    with pytest.raises(FlywillError, match=next(iter(options))):
        gymnasium.make("flywill/Arena-v0", **options)


@pytest.mark.parametrize("action", [-1, 7, 1.5])
def test_wrong_actions_are_refused(action):
    environment = gymnasium.make("flywill/Ball-v0").unwrapped
    environment.reset()
    with pytest.raises(FlywillError, match="not an action"):
        environment.step(action)
