"""How far each agent lies from the published flies, and whether its decoding shows foresight."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from flywill.evaluation.analysis import GAIN, IDENTITY, Analysis, Table
from flywill.evaluation.cohort import BEHAVIOUR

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
    neural, behavioural = (
        analysis.score("published", features)["accuracy"]
        for features in (analysis.cohort["best_layer"], BEHAVIOUR)
    )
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
    main = analysis.cohort["main_layer"]
    published = analysis.score("published", analysis.cohort["best_layer"])
    held_out = analysis.score("leave one out", main, events="merged")
    gain = analysis.score("leave one out", GAIN, events="merged")
    if reason := published["why_undefined"] or held_out["why_undefined"]:
        verdict = f"undefined: {reason}"
    elif held_out["p"] is None or 1 / (1 + analysis.cohort["nulls"]) > _SIGNIFICANT:
        verdict = "untested: it needs 19 nulls, and recordings of 3 minutes"
    elif held_out["p"] > _SIGNIFICANT:
        beats_chance = (published["low"] or 0) > 0.5
        verdict = "no foresight found" + (": habit can explain the score" if beats_chance else "")
    elif (gain["low"] or 0) > 0:
        verdict = "foresight: beyond habit and behaviour"
    else:
        verdict = "persistence: beyond habit, but not shown to be beyond behaviour"
    return {
        "published": published,
        "identity": analysis.score("published", IDENTITY),
        "held_out": held_out,
        "blocked": analysis.score("blocked", main, events="merged"),
        "gain": gain,
        "verdict": verdict,
    }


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
    rows = [seed.score("published", seed.cohort["best_layer"]) for seed in seeds]
    rows += [row for seed in seeds for row in seed.sum_difference if row["protocol"] == "published"]
    reasons = filter(None, (row["why_undefined"] for row in rows))
    return next(reasons, "fewer than two individuals turn both ways")
