"""Search with CMA-ES for the parameters with which a coarse model walks like the exact one."""

from collections.abc import Iterator

import cma
import joblib
import numpy as np

from calibration.gate import blocked_shares, mean_checks, proprioception_differences
from calibration.trials import JOINTS, Motion, Purpose, play, play_on_all_cores
from flywill.worlds.coarse import CoarseParameters

_POPULATION = 16
# These matter most, so they are searched in smaller steps.
_FINE = ("friction", "adhesion", "coxa_damping", "femur_damping", "tibia_damping", "softness")
_FINE_SHARE = 0.4
_TYPICAL_ERRORS = {"yaw_deg_s": 40, "forward_mm_s": 0.8}


def search(
    start: CoarseParameters, exact: Motion, spread: float, trials_per_generation: list[int]
) -> Iterator[tuple[CoarseParameters, float]]:
    """The best guess and the median cost after each generation. `exact` holds the fit's trials."""
    names, rng = CoarseParameters._fields[1:-1], np.random.default_rng(0)
    shares = np.array([_FINE_SHARE if name.endswith(_FINE) else 1 for name in names])

    def parameters(point: np.ndarray) -> CoarseParameters:
        values = np.exp(point * shares) * start[1:-1]
        return start._replace(**dict(zip(names, map(_rounded, values), strict=True)))

    options = {"popsize": _POPULATION, "seed": 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(len(names)), spread, options)
    for count in trials_per_generation:
        # A stumble turns on the last digit, so fixed trials would let the search fit their luck.
        trials = rng.choice(len(exact.actions), count, replace=False)
        reference, points = Motion(*(column[trials] for column in exact)), strategy.ask()
        costs = joblib.Parallel(-1)(
            joblib.delayed(_cost)(parameters(point), trials, reference) for point in points
        )
        strategy.tell(points, costs)
        yield parameters(strategy.result.xfavorite), float(np.median(costs))


def fit_obstacles(start: CoarseParameters, exact: Motion) -> CoarseParameters:
    """Soften obstacles until they block the fly as often as in `exact`'s crowded trials."""
    softnesses = start.floor_softness * np.linspace(0.55, 1, 6)
    models = (start._replace(obstacle_softness=softness) for softness in softnesses)
    motions = (play_on_all_cores(model, Purpose.FIT, len(exact.actions), True) for model in models)
    excess = [blocked_shares(motion).mean() - blocked_shares(exact).mean() for motion in motions]
    # Each point is noisy, so follow a line through them all.
    slope, intercept = np.polyfit(softnesses, excess, 1)
    return start._replace(obstacle_softness=_rounded(-intercept / slope))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _cost(parameters: CoarseParameters, trials: np.ndarray, exact: Motion) -> float:
    coarse, cost = play(parameters, Purpose.FIT, trials, obstacles=False), 0.0
    for measure, typical in _TYPICAL_ERRORS.items():
        errors = (getattr(coarse, measure) - getattr(exact, measure))[exact.uprightness > 0.5]
        # A fly that has fallen counts as a large error, and no single decision rules the fit.
        cost += np.mean(np.arcsinh(np.nan_to_num(errors / typical, nan=5)) ** 2)
    misses = [
        (c.value - (c.low + c.high) / 2) / (c.high - c.low) for c in mean_checks(exact, coarse)
    ]
    cost += 0.5 * np.nansum(np.square(misses))

    shifts, ratios = proprioception_differences(exact, coarse)
    spread_misses = np.square(np.log(ratios) / np.log(1.5))
    cost += np.sort(spread_misses[: 2 * JOINTS])[-4:].mean()
    # The gate leaves the thorax out, but a policy feels it too.
    return cost + 0.3 * np.arcsinh(spread_misses + np.square(shifts / 0.25))[2 * JOINTS :].mean()
