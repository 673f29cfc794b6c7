"""Two signals a and b whose difference follows yaw, and whose sum follows forward speed.

In flies they are the hemispheres. In agents they are the best pair of ten principal components.
"""

from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np

from flywill.evaluation.nulls import can_be_shifted
from flywill.evaluation.recording import HEMISPHERES, REGION, Recording, smooth
from flywill.evaluation.scores import mean_over_individuals
from flywill.evaluation.turns import Turns, is_stationary

_COMPONENTS = 10
_POINTS_SHOWN = 3000
_LEAST_WALKING = 0.05
_CORRELATIONS = "r_difference_yaw", "r_sum_forward"


class _Code(NamedTuple):
    weights: np.ndarray
    """(unit, 2): they give a - b and a + b."""
    pair: str


def sum_difference(
    recordings: list[Recording], turns: list[Turns]
) -> tuple[list[dict[str, Any]], dict[str, list]]:
    """A pooled and a held-out row for each correlation, and a sample of points to plot."""
    by_hemisphere = recordings[0].layers == (REGION,)
    tables, walkers, skills = [], [], []
    for recording, found in zip(recordings, turns, strict=True):
        times_s, table = _table(recording, HEMISPHERES if by_hemisphere else recording.main_layer)
        tables.append(table)
        # Start-up alone makes a correlation, and one that keeps still has nothing to follow.
        end_s = recording.times_s[-1] - found.trim_s
        counted = table[(times_s >= found.trim_s) & (times_s <= end_s)]
        walking = ~is_stationary(*counted[:, -3:-1].T)
        if can_be_shifted(recording) and walking.sum() > _LEAST_WALKING * len(counted):
            walkers.append(counted.T @ counted)
            skills.append(recording.skill)

    total = np.sum([table.T @ table for table in tables], axis=0)
    code, rows = _best_code(total, by_hemisphere), []
    pooled = _correlations(total, code)
    held_out = _held_out(np.array(walkers), skills, by_hemisphere)
    for name, value, each in zip(_CORRELATIONS, pooled, held_out.T, strict=True):
        rows.append(_row("published", name, np.array([value])) | {"pair": code and code.pair})
        rows.append(_row("leave one out", name, each) | {"pair": None})

    if code is None:
        return rows, {}
    stride = max(1, sum(map(len, tables)) // _POINTS_SHOWN)
    shown = np.concatenate([table[::stride] for table in tables])
    signals = shown[:, :-3] @ code.weights
    columns = np.column_stack([signals - signals.mean(0), shown[:, -3:-1]]).round(3).T.tolist()
    return rows, dict(zip(("difference", "sum", "yaw_deg_s", "forward_mm_s"), columns, strict=True))


def _held_out(sums: np.ndarray, skills: list[int | None], by_hemisphere: bool) -> np.ndarray:
    """(individual, correlation), by the code that suits those of other skills best."""
    correlations, total = np.full((len(sums), 2), np.nan), sums.sum(0)
    for index, skill in enumerate(skills):
        same = [i for i, other in enumerate(skills) if i == index or other == skill is not None]
        if len(same) < len(skills):
            code = _best_code(total - sums[same].sum(0), by_hemisphere)
            correlations[index] = _correlations(sums[index], code)
    return correlations


def _table(recording: Recording, layer: str) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the columns: activity, yaw, forward speed and 1."""
    times_s, activity = recording.timed_activity(layer)
    during = (times_s >= 0) & (times_s <= recording.times_s[-1])
    traces = recording.yaw_deg_s, recording.forward_mm_s
    motion = [np.interp(times_s, recording.times_s, smooth(trace)) for trace in traces]
    return times_s[during], np.column_stack([activity, *motion, np.ones(len(times_s))])[during]


def _covariance(sums: np.ndarray) -> np.ndarray:
    mean = sums[-1, :-1] / sums[-1, -1]
    return sums[:-1, :-1] / sums[-1, -1] - np.outer(mean, mean)


def _best_code(sums: np.ndarray, by_hemisphere: bool) -> _Code | None:
    covariance = _covariance(sums)
    if by_hemisphere:
        variances, axes = covariance.diagonal()[:2], np.eye(2)
        names, signs = ["left", "right"], [(1, 1)]
    else:
        variances, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance[:-2, :-2]))
        names = [f"PC {number + 1}" for number in range(_COMPONENTS)]
        signs = list(product((1, -1), (1, -1)))
    usable = np.flatnonzero(variances[: len(names)] > 1e-12)
    if len(usable) < 2 or covariance.diagonal()[-2:].min() <= 1e-12:
        return None
    unit = axes[:, usable] / np.sqrt(variances[usable])
    with_motion = unit.T @ covariance[:-2, -2:] / np.sqrt(covariance.diagonal()[-2:])

    def merit(candidate: tuple[tuple[int, ...], tuple[int, ...]]) -> float:
        # Components are uncorrelated, so this is √2 times the sum of the two correlations.
        a, b = with_motion[list(candidate[0])] * np.array(candidate[1])[:, None]
        return (a - b)[0] + (a + b)[1]

    pair, sign = max(product(permutations(range(len(usable)), 2), signs), key=merit)
    a, b = (unit[:, list(pair)] * sign).T
    return _Code(np.stack([a - b, a + b], 1), ", ".join(names[usable[i]] for i in pair))


def _correlations(sums: np.ndarray, code: _Code | None) -> np.ndarray:
    """NaN where a signal does not vary."""
    if code is None:
        return np.full(2, np.nan)
    covariance, weights = _covariance(sums), code.weights
    variances = np.stack(
        [(weights.T @ covariance[:-2, :-2] @ weights).diagonal(), covariance.diagonal()[-2:]]
    )
    spreads = np.sqrt(np.where(variances > 1e-12, variances, np.nan).prod(0))
    return (weights.T @ covariance[:-2, -2:]).diagonal() / spreads


def _row(protocol: str, name: str, values: np.ndarray) -> dict[str, Any]:
    row = {"protocol": protocol, "correlation": name, "r": None, "low": None, "high": None}
    if np.isnan(values).all():
        reason = "activity or motion does not vary"
        if protocol != "published":
            reason += ", or fewer than 2 individuals or skills walk and have 3 minutes"
        return row | {"why_undefined": reason}
    mean = mean_over_individuals(values[~np.isnan(values)])
    return row | {"r": mean.accuracy, "low": mean.low, "high": mean.high, "why_undefined": None}
