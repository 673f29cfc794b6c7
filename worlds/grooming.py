"""The loop of foreleg and neck angles that a grooming fly plays."""

from functools import cache
from typing import NamedTuple

import numpy as np

_CYCLE_S = 0.35
_CYCLE_FRAMES = 3500  # one per tick of the controller, so that interpolation adds no error

# Mean, then cosine and sine of harmonics 1 to 4, in radians: a least-squares fit to antennal
# grooming recorded by Özdil, Ijspeert and Ramdya (see NOTICE).
# fmt: off
_HARMONICS = {
    "c_thorax-lf_coxa-yaw":
        (-0.117, 0.015, -0.02, -0.013, -0.024, -0.078, -0.006, -0.001, -0.003),
    "c_thorax-lf_coxa-pitch":
        (-0.202, 0.058, 0.043, -0.04, -0.013, -0.119, 0.041, -0.011, 0.014),
    "c_thorax-lf_coxa-roll":
        (0.797, -0.056, 0.012, 0.047, -0.015, -0.278, -0.169, 0.006, -0.004),
    "lf_coxa-lf_trochanterfemur-pitch":
        (-2.048, 0.007, -0.017, -0.006, 0.003, 0.027, 0.02, 0.003, -0.014),
    "lf_coxa-lf_trochanterfemur-roll":
        (1.645, -0.013, 0.017, 0.054, 0.042, -0.145, -0.364, 0.028, -0.01),
    "lf_trochanterfemur-lf_tibia-pitch":
        (1.507, -0.047, -0.029, -0.038, -0.029, -0.015, 0.031, -0.002, -0.022),
    "lf_tibia-lf_tarsus1-pitch":
        (-0.618, -0.176, 0.203, 0.062, 0.117, -0.089, -0.264, 0.007, 0.012),
    "c_thorax-rf_coxa-yaw":
        (-0.395, 0.013, 0.006, 0.006, 0.024, -0.02, 0.018, 0.002, 0.002),
    "c_thorax-rf_coxa-pitch":
        (-0.073, -0.046, -0.013, -0.029, 0.015, -0.206, -0.007, 0.001, -0.001),
    "c_thorax-rf_coxa-roll":
        (0.889, 0.051, -0.017, 0.111, -0.035, -0.387, -0.234, 0.009, 0.015),
    "rf_coxa-rf_trochanterfemur-pitch":
        (-2.402, 0.017, 0.039, -0.016, 0.03, 0.162, 0.117, -0.014, -0.008),
    "rf_coxa-rf_trochanterfemur-roll":
        (1.362, 0.04, -0.004, 0.138, 0.012, -0.169, -0.496, 0.024, 0.008),
    "rf_trochanterfemur-rf_tibia-pitch":
        (1.431, 0.013, 0.037, 0.03, -0.028, 0.033, 0.113, -0.01, -0.004),
    "rf_tibia-rf_tarsus1-pitch":
        (-0.851, 0.189, -0.023, 0.135, 0.039, 0.016, -0.252, 0.035, 0.04),
    "c_thorax-c_head-pitch":
        (0.37, 0.026, 0.105, -0.008, 0.086, -0.001, 0.054, -0.011, 0.015),
    "c_thorax-c_head-roll":
        (0.01, -0.085, -0.062, -0.042, 0.027, -0.016, -0.004, 0.023, -0.025),
    "c_thorax-c_head-yaw":
        (-0.137, 0.171, 0.059, 0.082, -0.025, 0.025, -0.008, -0.019, -0.008),
}
# fmt: on
GROOMING_DOFS = tuple(_HARMONICS)


class Grooming(NamedTuple):
    """Evenly spaced frames. The last one leads back to the first."""

    angles_rad: np.ndarray
    """(frame, 17), in the order of `GROOMING_DOFS`."""
    frame_rate_hz: float

    def at(self, times_s: np.ndarray) -> np.ndarray:
        """Angles (time, 17), interpolated linearly."""
        frames = times_s * self.frame_rate_hz
        before = frames.astype(int)
        start = self.angles_rad[before % len(self.angles_rad)]
        end = self.angles_rad[(before + 1) % len(self.angles_rad)]
        return start + (frames - before)[:, None] * (end - start)


@cache
def fitted_cycle() -> Grooming:
    coefficients = np.array(list(_HARMONICS.values())).T
    phases = np.outer(np.linspace(0, 2 * np.pi, _CYCLE_FRAMES, endpoint=False), np.arange(1, 5))
    waves = np.cos(phases) @ coefficients[1::2] + np.sin(phases) @ coefficients[2::2]
    return Grooming(coefficients[0] + waves, _CYCLE_FRAMES / _CYCLE_S)
