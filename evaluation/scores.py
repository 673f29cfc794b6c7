"""A balanced accuracy with its uncertainty, or the reason why there is none."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_RESAMPLES = 2000


class Score(NamedTuple):
    accuracy: float | None = None
    low: float | None = None
    """With `high`, a 95% interval from resampling individuals."""
    high: float | None = None
    parts: tuple[float, ...] = ()
    """The scores of the folds, or of the individuals."""
    standard_error: float | None = None
    """Of the parts' mean."""
    why_undefined: str | None = None
    note: str | None = None

    @staticmethod
    def of(parts: np.ndarray, ends: tuple[float, float] | None, note: str | None = None) -> "Score":
        error = float(parts.std(ddof=1) / np.sqrt(len(parts))) if len(parts) > 1 else None
        low, high = ends or (None, None)
        return Score(float(parts.mean()), low, high, tuple(parts.tolist()), error, note=note)


def interval(
    individuals: np.ndarray, statistic: Callable[[np.ndarray], np.ndarray]
) -> tuple[float, float] | None:
    """A percentile bootstrap. `statistic` gets resamples along a new first axis."""
    if len(individuals) < 3:
        return None
    picks = np.random.default_rng(0).integers(len(individuals), size=(_RESAMPLES, len(individuals)))
    with np.errstate(invalid="ignore"):  # a resample may lack one direction
        low, high = np.nanquantile(statistic(individuals[picks]), [0.025, 0.975])
    return float(low), float(high)


def mean_over_individuals(values: np.ndarray) -> Score:
    return Score.of(values, interval(values, lambda resamples: resamples.mean(1)))
