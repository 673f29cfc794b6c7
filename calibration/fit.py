"""Search with CMA-ES for the parameters with which a fast model moves like the exact one."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import cma
import joblib
import numpy as np

from calibration.gate import blocked_shares, mean_checks, proprioception_differences, swings_deg_s
from calibration.trials import Motion, Purpose, Scene, play, play_on_all_cores
from flywill.worlds.fast import FELT_VELOCITIES, FastParameters
from flywill.worlds.interface import THORAX, Primitive

# These matter most, so they are searched in smaller steps.
_FINE = ("friction", "adhesion", "coxa_damping", "femur_damping", "tibia_damping", "softness")
_FINE_SHARE = 0.4
_WIDEST_SPREAD = 1.25
"""Of a velocity with its jitter, over the exact one. The gate allows 1.5."""
_ORBIT_DEG_S = 250
"""How fast an exact fly turns while its legs are caught on an obstacle."""
_TYPICAL_ERRORS = {"yaw_deg_s": 40, "forward_mm_s": 0.8}


class Stage(NamedTuple):
    parameters: list[str]
    scenes: list[Scene]
    cost: Callable[[Motion, Motion], float]
    population: int
    trials_per_generation: list[int]


def search(
    stage: Stage, start: FastParameters, exact: Mapping[Scene, Motion], spread: float
) -> Iterator[tuple[FastParameters, float]]:
    """The best guess and the median cost after each generation. `exact` holds the fit's trials."""
    names, rng = stage.parameters, np.random.default_rng(0)
    shares = np.array([_FINE_SHARE if name.endswith(_FINE) else 1 for name in names])

    def parameters(point: np.ndarray) -> FastParameters:
        values = np.exp(point * shares) * [getattr(start, name) for name in names]
        return start._replace(**{n: float(f"{v:.3g}") for n, v in zip(names, values, strict=True)})

    def cost(point: np.ndarray, trials: np.ndarray) -> float:
        return sum(
            stage.cost(
                Motion(*(column[trials] for column in exact[scene])),
                play(parameters(point), Purpose.FIT, trials, scene),
            )
            for scene in stage.scenes
        )

    options = {"popsize": stage.population, "seed": 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(len(names)), spread, options)
    recorded = min(len(exact[scene].actions) for scene in stage.scenes)
    for count in stage.trials_per_generation:
        # A stumble turns on the last digit, so fixed trials would let the search fit their luck.
        trials, points = rng.choice(recorded, count, replace=False), strategy.ask()
        costs = joblib.Parallel(-1)(joblib.delayed(cost)(point, trials) for point in points)
        strategy.tell(points, costs)
        yield parameters(strategy.result.xfavorite), float(np.median(costs))


def fit_jitter(parameters: FastParameters, exact: Motion) -> FastParameters:
    """Each felt velocity's root mean square error in walking, on the same open-floor trials."""
    trials = len(exact.actions)
    fast = play_on_all_cores(parameters._replace(jitter=()), Purpose.FIT, trials, Scene.OPEN_FLOOR)
    upright = (exact.uprightness > 0.5) & (fast.uprightness > 0.5)
    walking = ~np.isin(exact.actions[upright], [Primitive.STOP, Primitive.GROOM])
    truth, model = (m.proprioception[upright][:, FELT_VELOCITIES] for m in (exact, fast))
    room = ((_WIDEST_SPREAD * truth.std(0)) ** 2 - model.var(0)).clip(0) / walking.mean()
    variances = np.square(truth - model)[walking].mean(0).clip(max=room)
    return parameters._replace(jitter=tuple(float(f"{v:.2g}") for v in np.sqrt(variances)))


def _gait_cost(exact: Motion, fast: Motion) -> float:
    cost = 0.0
    for measure, typical in _TYPICAL_ERRORS.items():
        errors = (getattr(fast, measure) - getattr(exact, measure))[exact.uprightness > 0.5]
        # A fly that has fallen counts as a large error, and no single decision rules the fit.
        cost += np.mean(np.arcsinh(np.nan_to_num(errors / typical, nan=5)) ** 2)
    checks = mean_checks(exact, fast)
    misses = [(c.value - c.exact) / (c.high - c.low) for c in checks]
    cost += 0.5 * np.nansum(np.square(misses))

    shifts, ratios = proprioception_differences(exact, fast)
    spread_misses = np.square(np.log(ratios) / np.log(1.5))
    cost += np.sort(spread_misses[: THORAX.start])[-4:].mean()
    # The gate leaves the thorax out, but a policy feels it too.
    return cost + 0.3 * np.arcsinh(spread_misses + np.square(shifts / 0.25))[THORAX].mean()


def _obstacle_cost(exact: Motion, fast: Motion) -> float:
    """Obstacles that are too soft let the fly through, and ones that are too hard topple it."""
    blocked = (blocked_shares(fast) - blocked_shares(exact)).mean()
    toppled = max(0, fast.flipped.mean() - exact.flipped.mean())
    freed = fast.ended_free.mean() - exact.ended_free.mean()
    swung = (swings_deg_s(fast) - swings_deg_s(exact)).mean() / _ORBIT_DEG_S
    return np.square([2 * blocked, toppled, freed, swung]).sum() / 0.1**2


_NAMES = FastParameters._fields[1:-1]
_OF_OBSTACLES = [name for name in _NAMES if name.startswith("obstacle")]
STAGES = {
    "gait": Stage(
        [name for name in _NAMES if name not in _OF_OBSTACLES],
        [Scene.OPEN_FLOOR],
        _gait_cost,
        population=16,
        trials_per_generation=[6] * 14 + [14] * 10,
    ),
    "obstacles": Stage(
        _OF_OBSTACLES,
        [scene for scene in Scene if scene != Scene.OPEN_FLOOR],
        _obstacle_cost,
        population=8,
        trials_per_generation=[20] * 7,
    ),
}
