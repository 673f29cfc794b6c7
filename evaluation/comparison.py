"""How far each agent lies from the published flies, and whether its decoding shows foresight."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from flywill.evaluation.analysis import CHOSEN_INSIDE, GAIN, IDENTITY, Analysis
from flywill.evaluation.cohort import BEHAVIOUR
from flywill.evaluation.exports import Table

_SIGNIFICANT = 0.05


class Criterion(NamedTuple):
    title: str
    flies: float
    unit: float
    """Of distance. It is fixed, so that a distance does not depend on who else is compared."""


PUBLISHED_FLIES = {
    # The units are the published errors, propagated for the ratio. None is given for r.
    "neural": Criterion("Neural accuracy", 0.665, 0.014),
    "behavioural": Criterion("Behavioural accuracy", 0.605, 0.009),
    "ratio": Criterion("Their ratio", 1.099, 0.028),
    "r_difference_yaw": Criterion("r(a - b, yaw)", 0.191, 0.05),
    "r_sum_forward": Criterion("r(a + b, forward)", 0.429, 0.05),
}


def measures(analysis: Analysis) -> dict[str, float | None]:
    """As published: before the turn, from the best layer."""
    neural = analysis.neural("published")["accuracy"]
    behavioural = analysis.score("published", BEHAVIOUR)["accuracy"]
    published = (row for row in analysis.sum_difference if row["protocol"] == "published")
    return dict.fromkeys(PUBLISHED_FLIES) | {
        "neural": neural,
        "behavioural": behavioural,
        "ratio": neural / behavioural if neural and behavioural else None,
        **{row["correlation"]: row["r"] for row in published},
        "bias_spread": analysis.cohort["bias_spread"],
    }


def criteria(flies: Analysis | None) -> dict[str, Criterion]:
    """The spread of bias is not published, so it counts only beside real flies."""
    if flies is None or not flies.cohort["bias_spread"]:
        return PUBLISHED_FLIES
    spread, count = flies.cohort["bias_spread"], flies.cohort["defined_biases"]
    standard_error = spread / np.sqrt(2 * (count - 1))
    return PUBLISHED_FLIES | {"bias_spread": Criterion("Spread of bias", spread, standard_error)}


def ranking(entries: Mapping[str, Sequence[Analysis]], wanted: dict[str, Criterion]) -> Table:
    """A row for each entry, over its seeds, nearest first. Those that lack a criterion go last."""
    rows = []
    for name, seeds in entries.items():
        values = np.array([[m[key] for key in wanted] for m in map(measures, seeds)], float)
        _, flies, units = zip(*wanted.values(), strict=True)
        distances = (np.abs(values - flies) / units).mean(1)
        row: dict[str, Any] = {"rank": None, "name": name, "seeds": len(seeds)}
        for key, column in zip(("distance", *wanted), (distances, *values.T), strict=True):
            row |= dict(zip((key, f"{key}_low", f"{key}_high"), _over_seeds(column), strict=True))
        lacking = [criterion.title for key, criterion in wanted.items() if row[key] is None]
        rows.append(row | {"why_undefined": _why_unranked(lacking, seeds)})
    rows.sort(key=lambda row: np.inf if row["distance"] is None else row["distance"])
    for rank, row in enumerate(rows, 1):
        row["rank"] = None if row["distance"] is None else rank
    return rows


def foresight(analysis: Analysis) -> dict[str, Any]:
    """The published score before the turn, beside the checks that say what it means."""
    scores = {
        "published": analysis.neural("published"),
        "identity": analysis.score("published", IDENTITY),
        "held_out": analysis.neural("leave one out", events="merged"),
        "blocked": analysis.neural("blocked", events="merged"),
        "gain": analysis.neural("leave one out", GAIN, events="merged"),
    }
    several_layers = any(row["features"] == CHOSEN_INSIDE for row in analysis.decoding)
    scores["any_layer"] = analysis.neural(
        "leave one out", CHOSEN_INSIDE if several_layers else None
    )
    return scores | {"verdict": _verdict(scores, analysis.cohort)}


def _verdict(scores: dict[str, dict[str, Any]], cohort: dict[str, Any]) -> str:
    published, held_out = scores["published"], scores["held_out"]
    if reason := published["why_undefined"]:
        return f"undefined: {reason}"
    above_chance = (published["low"] or 0) > 0.5
    by_habit = above_chance and published["low"] <= scores["identity"]["accuracy"]
    habit = "habit can explain the published score"
    if reason := held_out["why_undefined"]:
        return f"undefined: {reason}" + f"; {habit}" * by_habit
    if 1 / (1 + cohort["nulls"]) > _SIGNIFICANT:
        return "untested: it needs at least 19 nulls"
    if held_out["p"] <= _SIGNIFICANT:
        if scores["gain"]["low"] is None:
            return "untested: beyond habit, but the gain over behaviour needs three individuals"
        if scores["gain"]["low"] > 0:
            return "foresight: beyond habit and behaviour"
        return "persistence: beyond habit, but not shown to be beyond behaviour"
    verdict = f"no foresight found in {cohort['main_layer']}"
    if by_habit:
        return f"{verdict}: {habit}"
    if above_chance:
        return f"{verdict}, but habit alone scores less than {cohort['best_layer']} does"
    return verdict


def _over_seeds(values: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """The mean and its 95% t interval. One undefined seed leaves the mean undefined."""
    if np.isnan(values).any():
        return None, None, None
    mean = float(values.mean())
    if len(values) == 1:
        return mean, None, None
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return mean, mean - half, mean + half


def _why_unranked(lacking: list[str], seeds: Sequence[Analysis]) -> str | None:
    if not lacking:
        return None
    rows = [seed.neural("published") for seed in seeds]
    rows += [row for seed in seeds for row in seed.sum_difference if row["protocol"] == "published"]
    reasons = filter(None, (row["why_undefined"] for row in rows))
    return next(reasons, "fewer than two individuals turn both ways")
