"""A fly's walk on the ball, and the activity that went with it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import savgol_filter

from flywill.worlds.interface import DECISION_S, SAMPLE_RATE_HZ

VELOCITIES = ("forward_mm_s", "lateral_mm_s", "yaw_deg_s")
IMAGING_BIN_S = 0.532
_SMOOTHING_SAMPLES, _SMOOTHING_ORDER = 25, 3


@dataclass(frozen=True)
class Recording:
    """Unsmoothed velocities at 50 Hz, from t = 0.02 s. Leftward is positive."""

    name: str
    forward_mm_s: np.ndarray
    lateral_mm_s: np.ndarray
    yaw_deg_s: np.ndarray
    activity: Callable[[str], np.ndarray]
    """Reads one recorded column, with a row per decision."""

    @property
    def times_s(self) -> np.ndarray:
        return np.arange(1, len(self.yaw_deg_s) + 1) / SAMPLE_RATE_HZ

    def path_mm(self) -> np.ndarray:
        """The fictive path as (sample + 1, 2), from the origin and heading along +x."""
        turns_rad = np.radians(self.yaw_deg_s) / SAMPLE_RATE_HZ
        midstep_headings = np.cumsum(turns_rad) - turns_rad / 2
        moves = (self.forward_mm_s + 1j * self.lateral_mm_s) / SAMPLE_RATE_HZ
        path = np.cumulative_sum(moves * np.exp(1j * midstep_headings), include_initial=True)
        return np.stack([path.real, path.imag], axis=1)

    def binned_activity(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """Left edges and means of 0.532 s bins, the rate at which the real flies were imaged."""
        values = self.activity(layer)
        bins = np.floor(np.arange(len(values)) * DECISION_S / IMAGING_BIN_S + 1e-10)
        numbers, starts, sizes = np.unique(bins, return_index=True, return_counts=True)
        return numbers * IMAGING_BIN_S, (np.add.reduceat(values, starts).T / sizes).T


def smooth(trace: np.ndarray) -> np.ndarray:
    """The Savitzky-Golay filter of Brezovec et al.: 25 samples, cubic."""
    return savgol_filter(trace, _SMOOTHING_SAMPLES, _SMOOTHING_ORDER)
