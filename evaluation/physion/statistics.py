"""Correlations, reliability and the splits that every predictor shares."""

from collections.abc import Sequence

import numpy as np

SPLITS, HALVINGS = 10, 20
_HELD_OUT_SHARE = 0.2
FEWEST_FOR_R = 3


def pearson(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Of each column with the target. NaN where there are too few rows, or either is constant."""
    if len(target) < FEWEST_FOR_R or not np.ptp(target):
        return np.full(columns.shape[1], np.nan)
    varies, columns, target = (
        np.ptp(columns, axis=0) > 0,
        columns - columns.mean(0),
        target - target.mean(),
    )
    sizes = np.linalg.norm(columns, axis=0) * np.linalg.norm(target)
    return np.divide(target @ columns, sizes, out=np.full(len(sizes), np.nan), where=varies)


def partial_pearson(columns: np.ndarray, target: np.ndarray, given: np.ndarray) -> np.ndarray:
    """What is left of `pearson` when `given` is regressed out of both."""
    plain = pearson(columns, target)
    if len(target) < FEWEST_FOR_R or not np.ptp(given):
        return plain
    of_columns, of_target = pearson(columns, given), pearson(target[:, None], given)
    left = (1 - of_columns**2) * (1 - of_target**2)
    defined = (left > 1e-12) & (len(target) > FEWEST_FOR_R)
    return (plain - of_columns * of_target) / np.sqrt(np.where(defined, left, np.nan))


def split_half_reliabilities(
    ratings: Sequence[np.ndarray], rng: np.random.Generator, halvings: int = HALVINGS
) -> np.ndarray:
    """Spearman-Brown's 2r / (1 + r) for each random halving of every stimulus's ratings.

    A negative r is mirrored, since the formula would take it far below -1.
    """
    halves = np.empty((2, halvings, sum(len(own) > 1 for own in ratings)))
    for index, own in enumerate(own for own in ratings if len(own) > 1):
        shuffled = rng.permuted(np.tile(own, (halvings, 1)), axis=1)
        halves[..., index] = [half.mean(1) for half in np.hsplit(shuffled, [len(own) // 2])]
    r = np.concatenate(
        [pearson(first[:, None], second) for first, second in zip(*halves, strict=True)]
    )
    return 2 * r / (1 + np.abs(r))


def held_out_splits(scenarios: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(split, stimulus): true for a random fifth of each scenario."""
    held = np.zeros((SPLITS, len(scenarios)), bool)
    for scenario in np.unique(scenarios):
        members = np.flatnonzero(scenarios == scenario)
        chosen = np.arange(len(members)) < round(_HELD_OUT_SHARE * len(members))
        held[:, members] = rng.permuted(np.tile(chosen, (SPLITS, 1)), axis=1)
    return held


def mean_and_spread(values: np.ndarray) -> tuple[float | None, float | None]:
    """The mean and standard deviation of those that are defined."""
    values = values[np.isfinite(values)]
    mean = float(values.mean()) if len(values) else None
    return mean, float(values.std(ddof=1)) if len(values) > 1 else None
