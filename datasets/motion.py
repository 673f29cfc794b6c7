"""A real ball's rotation, as its tracker recorded it."""

from typing import NamedTuple

import numpy as np

LONGEST_S = 48 * 3600
_SAME_RATE_WITHIN = 1e-3


class BallMotion(NamedTuple):
    times_s: np.ndarray
    """Of each frame, from the first."""
    rotations_rad: np.ndarray
    """(frame, 3): since the frame before, about lab axes x forward, y right and z down."""

    def spin_rad_s(self, rate_hz: float) -> np.ndarray:
        """At an even rate. Frames that have it already are used as they are."""
        even = np.allclose(np.diff(self.times_s), 1 / rate_hz, rtol=_SAME_RATE_WITHIN, atol=0)
        # Tiny differences add up, and would part the ball from the imaging.
        drift_frames = self.times_s[-1] * rate_hz - (len(self.times_s) - 1)
        if even and abs(drift_frames) < 0.5:
            return self.rotations_rad * rate_hz
        angles = np.cumulative_sum(self.rotations_rad[1:], axis=0, include_initial=True)
        grid_s = np.arange(int(self.times_s[-1] * rate_hz + 1e-6) + 1) / rate_hz
        on_grid = np.stack([np.interp(grid_s, self.times_s, axis) for axis in angles.T], 1)
        return np.diff(on_grid, axis=0) * rate_hz
