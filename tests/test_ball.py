import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from flywill.worlds.ball import Ball
from flywill.worlds.interface import Primitive


def test_the_ball_and_tether_are_as_published():
    ball = Ball()
    observation = ball.reset(np.random.default_rng(0))
    assert ball.model.body("ball").mass == pytest.approx(0.0917146, rel=1e-6)
    assert ball.model.npair == 36
    np.testing.assert_allclose(ball.data.body("fly/c_thorax").xpos, (0, 0, 0.9))
    np.testing.assert_allclose(observation.proprioception[90:], (0.9, 0, 0, -1, 0, 0, 0, 0, 0, 0))
    assert not observation.ommatidia.any()
    assert not observation.odor.any()


@pytest.mark.parametrize(
    ("primitive", "forward", "lateral", "yaw"),
    [(1, 11.4, 0, 1), (0, 2.4, -6.0, 239), (2, 2.6, 5.9, -241), (5, 1.2, -6.3, 248)],
)
def test_velocities_are_those_measured_in_flygym(primitive, forward, lateral, yaw):
    ball, velocities = Ball(), []
    for seed in range(4):  # the gait depends on the legs' first phases
        ball.reset(np.random.default_rng(seed))
        for decision in range(12):
            ball.step(primitive)
            if decision >= 2:
                velocities.append(ball.velocities)
    mean = np.concatenate(velocities).mean(axis=0)
    assert mean[:2] == pytest.approx((forward, lateral), abs=1.5)
    assert mean[2] == pytest.approx(yaw, abs=25)


def test_velocities_are_in_the_world_frame_however_the_ball_has_turned():
    ball, orientations = Ball(), []
    ball.reset(np.random.default_rng(0))
    ball.data.joint("ball").qpos = (0.5, 0.5, -0.5, 0.5)
    ball.step(Primitive.LEFT)
    # xquat lags qpos by one physics step, which gives the rotation over that step.
    ball.on_sample = lambda: orientations.append(
        Rotation.from_quat(
            [ball.data.body("ball").xquat, ball.data.joint("ball").qpos], scalar_first=True
        )
    )
    ball.step(Primitive.LEFT)
    x, y, z = np.array([(pair[1] * pair[0].inv()).as_rotvec() / 1e-4 for pair in orientations]).T
    expected = np.stack([-4.5 * y, 4.5 * x, -np.degrees(z)], axis=1)
    np.testing.assert_allclose(ball.velocities, expected, atol=1e-6)
