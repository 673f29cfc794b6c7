"""Six coupled oscillators that step the legs: FlyGym's turning controller without reflexes.

It never reads the physics, so a whole decision's controls are computed ahead.
"""

from functools import cache
from typing import NamedTuple

import numba
import numpy as np
from flygym_demo.complex_terrain import PreprogrammedSteps
from scipy.interpolate import CubicSpline

from flywill.worlds.body import ACTUATED_DOFS, LEG_DOFS

LEGS = 6
ADHESION_START = len(ACTUATED_DOFS)
_DOFS_PER_LEG = len(LEG_DOFS) // LEGS
_KNOTS = 45
_STEP_FREQUENCY_HZ = 12.0
_COUPLING = 10.0
_AMPLITUDE_RATE_HZ = 20.0
_TURN = 2 * np.pi


class StepShape(NamedTuple):
    cubics: np.ndarray
    """(interval, 42, 4): each angle's departure from its rest value, highest power first."""
    rest_rad: np.ndarray
    release_until_rad: np.ndarray
    """Per leg, the phase at which adhesion returns."""


@cache
def step_shape() -> StepShape:
    steps = PreprogrammedSteps()
    knots = np.linspace(0, _TURN, _KNOTS)
    angles = [steps.get_joint_angles_by_dof_order(np.full(LEGS, k), None, LEG_DOFS) for k in knots]
    rest = steps.default_pose_by_dof_order(LEG_DOFS)
    spline = CubicSpline(knots, np.array(angles) - rest, bc_type="periodic")
    swing_end = np.array([steps.swing_period[leg][1] for leg in steps.legs])
    return StepShape(spline.c.transpose(1, 2, 0).copy(), rest, swing_end + np.pi / 4)


@numba.njit(cache=True)
def walk(
    shape: StepShape,
    phases: np.ndarray,
    amplitudes: np.ndarray,
    descending: tuple[float, float],
    timestep_s: float,
    controls: np.ndarray,
) -> None:
    """Advance the oscillators in place, an Euler step per row, and fill in the legs' controls."""
    spacing = _TURN / (_KNOTS - 1)
    pull = np.empty(LEGS)
    for row in controls:
        # Legs of opposite parity are coupled half a cycle apart: a tripod gait.
        pull[:] = 0
        for even in range(0, LEGS, 2):
            for odd in range(1, LEGS, 2):
                lead = _COUPLING * np.sin(phases[odd] - phases[even])
                pull[even] -= amplitudes[odd] * lead
                pull[odd] += amplitudes[even] * lead
        for leg in range(LEGS):
            signal = descending[leg // 3]
            frequency_hz = _STEP_FREQUENCY_HZ if signal >= 0 else -_STEP_FREQUENCY_HZ
            phase = (phases[leg] + (_TURN * frequency_hz + pull[leg]) * timestep_s) % _TURN
            phases[leg] = phase
            amplitudes[leg] += _AMPLITUDE_RATE_HZ * (abs(signal) - amplitudes[leg]) * timestep_s
            interval = min(int(phase / spacing), _KNOTS - 2)
            x = phase - interval * spacing
            for dof in range(leg * _DOFS_PER_LEG, (leg + 1) * _DOFS_PER_LEG):
                c = shape.cubics[interval, dof]
                departure = ((c[0] * x + c[1]) * x + c[2]) * x + c[3]
                row[dof] = shape.rest_rad[dof] + amplitudes[leg] * departure
            row[ADHESION_START + leg] = not 0 < phase < shape.release_until_rad[leg]
