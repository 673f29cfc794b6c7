"""Turns and turning bias, counted as Brezovec et al. count them in real flies."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import find_peaks

from flywill.evaluation.recording import Recording, smooth
from flywill.evaluation.settings import TurnSettings
from flywill.worlds.interface import SAMPLE_RATE_HZ

_PUBLISHED_TRIM_S = 40.0
_STILL_FORWARD_MM_S, _STILL_YAW_DEG_S = 1.0, 20.0


@dataclass(frozen=True)
class Turns:
    left: np.ndarray
    """The samples at which left turns peak."""
    right: np.ndarray
    left_onsets: np.ndarray
    """Where each unbroken run past the threshold begins. One held turn has many peaks."""
    right_onsets: np.ndarray
    trim_s: float
    counted: range
    """The samples that trimming leaves."""
    stationary_fraction: float

    @property
    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        return self.left, self.right

    @property
    def why_undefined(self) -> str | None:
        if not self.counted:
            return f"nothing is left after trimming {self.trim_s:g} s at each end"
        missing = [side for side in ("left", "right") if not len(getattr(self, side))]
        return f"no {' or '.join(missing)} turns" if missing else None

    @property
    def bias(self) -> float | None:
        """ln(right / left), so positive means rightward."""
        return None if self.why_undefined else math.log(len(self.right) / len(self.left))

    def summary(self) -> dict[str, Any]:
        return {
            "left": len(self.left),
            "right": len(self.right),
            "left_merged": len(self.left_onsets),
            "right_merged": len(self.right_onsets),
            "bias": self.bias,
            "why_undefined": self.why_undefined,
            "trim_s": self.trim_s,
            "stationary_fraction": self.stationary_fraction,
        }


def find_turns(recording: Recording, settings: TurnSettings | None = None) -> Turns:
    settings = settings or TurnSettings()
    yaw, forward = smooth(recording.yaw_deg_s), smooth(recording.forward_mm_s)
    trim_s = settings.trim_s
    if trim_s is None:
        # By default, trimming never takes more than half of a recording.
        trim_s = _PUBLISHED_TRIM_S if len(yaw) >= 4 * _PUBLISHED_TRIM_S * SAMPLE_RATE_HZ else 0.0
    edge = round(trim_s * SAMPLE_RATE_HZ)
    counted = range(edge, min(len(yaw) - edge + 1, len(yaw)))
    sides = yaw, -yaw
    peaks = (find_peaks(side, height=settings.threshold)[0] for side in sides)
    left, right = (at[(at >= counted.start) & (at < counted.stop)] for at in peaks)
    left_onsets, right_onsets = (_onsets(side >= settings.threshold, counted) for side in sides)
    still = float(is_stationary(yaw, forward).mean())
    return Turns(left, right, left_onsets, right_onsets, trim_s, counted, still)


def is_stationary(yaw_deg_s: np.ndarray, forward_mm_s: np.ndarray) -> np.ndarray:
    """Of smoothed traces."""
    return (np.abs(forward_mm_s) < _STILL_FORWARD_MM_S) & (np.abs(yaw_deg_s) < _STILL_YAW_DEG_S)


def _onsets(turning: np.ndarray, counted: range) -> np.ndarray:
    """Of the runs that reach into the counted samples, even if they began before."""
    starts, stops = np.flatnonzero(np.diff(turning, prepend=False, append=False)).reshape(-1, 2).T
    return starts[np.maximum(starts, counted.start) < np.minimum(stops, counted.stop)]
