"""How well each reward function, alone or with others, predicts people's mean ratings."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from flywill.datasets.physion.ratings import Ratings
from flywill.errors import FlywillError
from flywill.evaluation.exports import Table
from flywill.evaluation.physion import statistics
from flywill.evaluation.physion.exclusions import excluded_raters
from flywill.evaluation.physion.lasso import fit_lasso
from flywill.evaluation.physion.predictors import ADVERSARIAL, PAPER_R, Predictors
from flywill.evaluation.physion.settings import CompareSettings
from flywill.evaluation.physion.statistics import mean_and_spread, partial_pearson, pearson
from flywill.progress import Progress

OVERALL = "overall"


class Comparison(NamedTuple):
    counts: dict[str, Any]
    """Of raters, ratings and stimuli, with all that was left out."""
    mean_ratings: dict[str, float]
    reliability: Table
    correlations: Table
    """A row per predictor and scenario, with means and deviations over the splits."""


def compare(predictors: Predictors, ratings: Ratings, settings: CompareSettings) -> Comparison:
    by_row, counts = _match(predictors, ratings, settings.exclusions)
    rated = predictors.take(np.array(sorted(by_row)))
    values = [np.sort(by_row[row]) for row in sorted(by_row)]  # so that no order of rows matters
    means, rng = np.array([own.mean() for own in values]), np.random.default_rng(settings.seed)
    splits = statistics.held_out_splits(rated.scenarios, rng)

    reliability = []
    for scenario in np.unique(rated.scenarios).tolist():
        own = [values[row] for row in np.flatnonzero(rated.scenarios == scenario)]
        mean, spread = mean_and_spread(statistics.split_half_reliabilities(own, rng))
        sizes = {"stimuli": len(own), "ratings": sum(map(len, own))}
        reliability.append({"scenario": scenario, **sizes, "reliability": mean, "sd": spread})
    correlations = _correlations(rated, means, splits) if splits.any() else []
    by_name = dict(zip(rated.stimuli.tolist(), means.tolist(), strict=True))
    return Comparison(counts, by_name, reliability, correlations)


def _match(
    predictors: Predictors, ratings: Ratings, exclusions: bool
) -> tuple[dict[int, list[float]], dict[str, Any]]:
    """The ratings that count, by their stimulus's row."""
    rows = {name.lower(): row for row, name in enumerate(predictors.stimuli)}
    scenarios = {name: predictors.scenarios[row] for name, row in rows.items()}
    unmatched = sorted({r.stimulus for r in ratings.rows if r.stimulus.lower() not in rows})
    matched = [rating for rating in ratings.rows if rating.stimulus.lower() in rows]
    if not matched:
        raise FlywillError(
            f"no rated stimulus was scored: the ratings name {unmatched[0]!r} and the like, "
            f"where the scores have {str(predictors.stimuli[0])!r}"
        )
    namesakes = Counter(name.lower() for name in predictors.stimuli)
    if twice := next((r.stimulus for r in matched if namesakes[r.stimulus.lower()] > 1), None):
        raise FlywillError(
            f"several scenarios have a stimulus named {twice}, so its ratings fit no one of them: "
            "give the trials names of their own, and convert them into another set"
        )
    excluded = excluded_raters(ratings, scenarios) if exclusions else {}
    kept = [rating for rating in matched if rating.rater not in excluded]
    reasons = Counter(excluded.values())
    if not kept:
        why = "; ".join(f"{count} {reason}" for reason, count in reasons.items())
        raise FlywillError(f"every rater is excluded ({why}): add raters, or use --no-exclusions")
    by_row = defaultdict(list)
    for rating in kept:
        by_row[rows[rating.stimulus.lower()]].append(rating.value)
    return by_row, {
        "raters": len({rating.rater for rating in kept}),
        "ratings": len(kept),
        "rated_stimuli": len(by_row),
        "unrated_stimuli": len(rows) - len(by_row),
        "excluded_raters": dict(sorted(reasons.items())),
        "repeated_ratings": ratings.repeats,
        "blank_ratings": ratings.blanks,
        "unmatched": unmatched,
    }


def _correlations(rated: Predictors, means: np.ndarray, splits: np.ndarray) -> Table:
    singles = list(dict.fromkeys(rated.headline + rated.learnt))
    composites, searches = _composites(rated), _searches(rated)
    groups = {OVERALL: np.ones(len(means), bool)}
    groups |= {name: rated.scenarios == name for name in np.unique(rated.scenarios).tolist()}
    results, choices = [], defaultdict(list)
    with Progress("compare", len(splits), unit="splits") as progress:
        for held in splits:
            training, predictions = rated.take(~held), [rated.columns(singles)]
            for names in composites.values():
                lasso = fit_lasso(training.columns(names), means[~held])
                predictions.append(lasso.predict(rated.columns(names)))
            for search, names in searches.items():
                r = np.nan_to_num(pearson(training.columns(names), means[~held]), nan=-1)
                choices[search].append(names[r.argmax()])
                predictions.append(rated.totals[names[r.argmax()]])
            predicted, frames = np.column_stack(predictions), rated.totals["frames"]
            empty = np.zeros(predicted.shape[1], bool)
            fitted = slice(len(singles), len(singles) + len(composites))
            empty[fitted] = np.ptp(predicted[:, fitted], axis=0) == 0
            tested = (held & members for members in groups.values())
            results.append([_scored(predicted[i], means[i], frames[i], empty) for i in tested])
            progress.advance(1)

    kinds = {"single": singles, "composite": composites, "search": searches}
    names_and_kinds = [(name, kind) for kind, names in kinds.items() for name in names]
    table = []
    for (name, kind), own in zip(names_and_kinds, np.transpose(results, (3, 1, 2, 0)), strict=True):
        chosen = ", ".join(f"{best} ({n})" for best, n in Counter(choices[name]).most_common())
        for scenario, (plain, partial) in zip(groups, own, strict=True):
            values = *mean_and_spread(plain), *mean_and_spread(partial)
            table.append(
                {"predictor": name, "kind": kind, "scenario": scenario}
                | dict(zip(("r", "r_sd", "partial_r", "partial_r_sd"), values, strict=True))
                | {"splits": int(np.isfinite(plain).sum()), "chosen": chosen or None}
                | {"paper_r": PAPER_R.get(name) if scenario == OVERALL else None}
            )
    return table


def _scored(
    predicted: np.ndarray, means: np.ndarray, frames: np.ndarray, empty: np.ndarray
) -> np.ndarray:
    """(plain or partial, predictor). A composite that is `empty`, or kept no weight, scores 0.

    Leaving its split out would keep only those in which it happened to fit.
    """
    columns = np.column_stack([predicted, means])  # the last is NaN if the ratings allow no r
    r = np.stack([pearson(columns, means), partial_pearson(columns, means, frames)])
    return np.where(empty, 0 * r[:, -1:], r[:, :-1])


def _composites(rated: Predictors) -> dict[str, list[str]]:
    as_published = [n for n in rated.learnt if "delta" not in n or n.endswith("_delta5")]
    composites = {"all scene features": rated.scene_features, "all learnt rewards": as_published}
    if ADVERSARIAL in rated.totals:
        partners = (name for name in rated.headline if name != ADVERSARIAL)
        composites |= {f"adversarial + {name}": [ADVERSARIAL, name] for name in partners}
    return composites


def _searches(rated: Predictors) -> dict[str, list[str]]:
    patterns = {
        "progress at 10%, best δ": r"progress_at10_k1_.*",
        "progress at 100%, best δ": r"progress_at100_k1_.*",
        "progress, best δ, checkpoint and k": r"progress_.*",
    }
    return {name: found for name, text in patterns.items() if (found := rated.matching(text))}
