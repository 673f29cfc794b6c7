"""A fly's walk on the ball, and the activity that went with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import savgol_filter

from flywill.errors import FlywillError
from flywill.worlds.interface import DECISION_S, SAMPLE_RATE_HZ

VELOCITIES = ("forward_mm_s", "lateral_mm_s", "yaw_deg_s")
IMAGING_BIN_S = 0.532
AGENT_LAYERS = (
    "input_embedding",
    "actor_lstm_hidden",
    "critic_lstm_hidden",
    "policy_hidden",
    "value_hidden",
    "value",
)
REGION = "region"
"""A real fly's one layer: the region's voxels on the left, and then on the right."""
HEMISPHERES = "hemispheres"
"""The mean of each."""
SMOOTHING_SAMPLES, _SMOOTHING_ORDER = 25, 3


def _no_activity(layer: str) -> np.ndarray:
    raise FlywillError("this fly has no imaging: extract it with --labels")


@dataclass(frozen=True)
class Recording:
    """Of an agent or a real fly: unsmoothed velocities at 50 Hz, from 0.02 s. Left is positive."""

    name: str
    forward_mm_s: np.ndarray
    lateral_mm_s: np.ndarray
    yaw_deg_s: np.ndarray
    activity: Callable[[str], np.ndarray] = _no_activity
    """Reads one recorded column, with a row per decision or imaged volume."""
    layers: tuple[str, ...] = ()
    """The columns that hold neural activity."""
    activity_period_s: float = DECISION_S
    activity_start_s: float = 0.0
    skill: int | None = None
    """The numbered skill that was held throughout, if one was."""

    @property
    def is_agent(self) -> bool:
        return self.layers == AGENT_LAYERS

    @property
    def main_layer(self) -> str:
        """The one that is fixed beforehand, where no choice may be made; empty without layers."""
        return "actor_lstm_hidden" if self.is_agent else next(iter(self.layers), "")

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
        bins = np.floor(np.arange(len(values)) * self.activity_period_s / self._bin_s + 1e-10)
        numbers, starts, sizes = np.unique(bins, return_index=True, return_counts=True)
        if len(numbers) < len(values):
            values = (np.add.reduceat(values, starts).T / sizes).T
        return self.activity_start_s + numbers * self._bin_s, values

    def timed_activity(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """The bins' centres, and their means as (bin, unit)."""
        edges_s, values = self.binned_activity(layer)
        return edges_s + self._bin_s / 2, values.reshape(len(values), -1)

    @cached_property
    def covered_s(self) -> tuple[float, float]:
        """When both the ball and any activity were being recorded."""
        end_s = self.times_s[-1]
        if self.layers and not self.is_agent:
            imaged_s = len(self.activity(HEMISPHERES)) * self.activity_period_s
            end_s = min(end_s, self.activity_start_s + imaged_s)
        return max(0, self.activity_start_s), end_s

    @property
    def _bin_s(self) -> float:
        """Volumes that come at about that rate, or slower, are bins already."""
        return (
            self.activity_period_s if self.activity_period_s > IMAGING_BIN_S / 2 else IMAGING_BIN_S
        )


def smooth(trace: np.ndarray) -> np.ndarray:
    """The Savitzky-Golay filter of Brezovec et al.: 25 samples, cubic."""
    return savgol_filter(trace, SMOOTHING_SAMPLES, _SMOOTHING_ORDER)
