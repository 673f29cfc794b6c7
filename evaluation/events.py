"""Turns as samples for a decoder, and the mean of a signal in a window around each."""

from typing import NamedTuple

import numpy as np

from flywill.evaluation.recording import Recording, smooth
from flywill.evaluation.turns import Turns
from flywill.worlds.interface import SAMPLE_RATE_HZ

type Window = tuple[float, float]
"""In seconds from the turn."""

WINDOWS: dict[str, Window] = {"before": (-15, -8), "during": (-0.4, 0.4)}
LEAST_TURNS_EACH_WAY = 5
_QUIET_WINDOW = -14, -1
_STATIONARY_EACH_WAY = 27
BLOCKS = 5


class Signal:
    """Evenly timed rows, with running sums that make any window's mean cheap."""

    def __init__(self, times_s: np.ndarray, values: np.ndarray) -> None:
        self.times_s, self.extremes = times_s, [values.min(0), values.max(0)]
        self._sums = np.cumulative_sum(values, axis=0, dtype=float, include_initial=True)

    @property
    def mean(self) -> np.ndarray:
        return self._sums[-1] / len(self.times_s)

    def around(self, times_s: np.ndarray, window: Window, shift: int = 0) -> np.ndarray:
        """A row counts if its time is inside. `shift` first rotates the rows by that many."""
        start = self.times_s.searchsorted(times_s + window[0] - 1e-9)
        end = self.times_s.searchsorted(times_s + window[1] + 1e-9).clip(start + 1)
        total = self._sum_before(end + shift) - self._sum_before(start + shift)
        return (total / (end - start)[:, None]).astype(np.float32)

    def _sum_before(self, rows: np.ndarray) -> np.ndarray:
        laps, rows = np.divmod(rows, len(self.times_s))
        sums = self._sums[rows]
        sums[laps > 0] += laps[laps > 0, None] * self._sums[-1]
        return sums


def behaviour(recording: Recording) -> Signal:
    smoothed = [smooth(recording.yaw_deg_s), smooth(recording.forward_mm_s)]
    return Signal(recording.times_s, np.stack(smoothed, 1))


class Events(NamedTuple):
    """One row per turn, ordered by individual."""

    individual: np.ndarray
    time_s: np.ndarray
    is_right: np.ndarray
    span_s: np.ndarray
    """How long the individual's recording is."""
    group: np.ndarray
    """Individuals with the same skill share one, and are held out together."""

    @staticmethod
    def of(recordings: list[Recording], turns: list[Turns], merged: bool) -> "Events":
        """Peaks, or the onsets of unbroken runs. Turns without whole windows are left out."""
        parts = []
        groups: dict[tuple[str, int], int] = {}
        for index, (recording, found) in enumerate(zip(recordings, turns, strict=True)):
            left, right = (found.left_onsets, found.right_onsets) if merged else found.peaks
            times_s = recording.times_s[np.concatenate([left, right])]
            is_right = np.arange(len(times_s)) >= len(left)
            first_s, last_s = recording.covered_s
            whole = (times_s + WINDOWS["before"][0] >= first_s) & (
                times_s + WINDOWS["during"][1] <= last_s
            )
            key = ("individual", index) if recording.skill is None else ("skill", recording.skill)
            each = len(recording.times_s) / SAMPLE_RATE_HZ, groups.setdefault(key, len(groups))
            columns = index, times_s[whole], is_right[whole], *each
            parts.append(np.broadcast_arrays(*columns))
        return Events(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Events":
        return Events(*(column[rows] for column in self))

    def times_of(self, individual: int) -> np.ndarray:
        return self.time_s[slice(*self.individual.searchsorted([individual, individual + 1]))]

    def counts(self, among: np.ndarray | None = None) -> np.ndarray:
        """(individual, 2): left and right turns, or those of them that `among` marks."""
        size = 2 * (self.individual.max(initial=-1) + 1)
        return np.bincount(2 * self.individual + self.is_right, among, size).reshape(-1, 2)


def stationary_subset(recordings: list[Recording], events: Events) -> np.ndarray:
    """The rows of the 27 turns each way that the least turning led up to."""
    restless = []
    for index, recording in enumerate(recordings):
        turning = Signal(recording.times_s, np.abs(smooth(recording.yaw_deg_s))[:, None])
        restless.append(turning.around(events.times_of(index), _QUIET_WINDOW)[:, 0])
    order = np.concatenate(restless).argsort(kind="stable")
    sides = (order[events.is_right[order] == side] for side in (False, True))
    return np.sort(np.concatenate([rows[:_STATIONARY_EACH_WAY] for rows in sides]))
