"""Decoding that knowing the individual cannot help, with a ridge classifier.

Directions weigh the same within each training individual, and each individual is scored alone.
A fit needs only sums over its rows, so leaving a group out is a subtraction.
"""

from collections.abc import Mapping

import numpy as np

from flywill.evaluation.events import BLOCKS, LEAST_TURNS_EACH_WAY, Events
from flywill.evaluation.scores import Score, mean_over_individuals

RIDGE = 0.1
"""On z-scored features, against the mean squared error."""
_GAP_S = 30
_INNER_FOLDS = 4


def scorable(events: Events) -> np.ndarray:
    return events.counts().min(1) >= LEAST_TURNS_EACH_WAY


def why_unscorable(events: Events, least_groups: int) -> str | None:
    if len(np.unique(events.group[scorable(events)[events.individual]])) >= least_groups:
        return None
    if least_groups == 1:
        return "no individual has 3 minutes and 5 turns each way"
    return f"fewer than {least_groups} individuals or skills have 3 minutes and 5 turns each way"


def accuracies(guesses: np.ndarray, events: Events) -> np.ndarray:
    """Balanced, for each individual with enough turns each way."""
    enough = scorable(events)
    return (events.counts(guesses == events.is_right)[enough] / events.counts()[enough]).mean(1)


def score(guesses: np.ndarray, events: Events) -> Score:
    return mean_over_individuals(accuracies(guesses, events))


def leave_one_out(features: np.ndarray, events: Events) -> np.ndarray:
    """Each turn's direction, as guessed by a decoder that never saw its group."""
    guesses, weights = np.empty_like(events.is_right), _weights(events)
    rows = [np.flatnonzero(events.group == group) for group in np.unique(events.group)]
    sums = [_sums(features[own], events.take(own), weights[own]) for own in rows]
    total = np.sum(sums, axis=0)
    for own, held in zip(rows, sums, strict=True):
        guesses[own] = _guess(total - held, features[own])
    return guesses


def blocked(features: np.ndarray, events: Events) -> np.ndarray:
    """The same, by one that saw nothing within 30 s of the turn's fifth of its recording."""
    guesses, length_s = np.empty_like(events.is_right), events.span_s / BLOCKS
    for block in range(BLOCKS):
        offset_s = events.time_s - block * length_s
        test = (offset_s > 0) & (offset_s <= length_s)
        training = (offset_s < -_GAP_S) | (offset_s > length_s + _GAP_S)
        seen = events.take(training)
        guesses[test] = _guess(_sums(features[training], seen, _weights(seen)), features[test])
    return guesses


def with_layer_chosen_inside(
    layers: Mapping[str, np.ndarray], events: Events
) -> tuple[np.ndarray, list[str]]:
    """Leave one out, where the other groups alone choose the layer. Also gives their choices."""
    groups, weights = np.unique(events.group), _weights(events)
    # Scorable groups are dealt first: in one fold together, they would have nothing to train on.
    unscorable = ~np.isin(groups, events.group[scorable(events)[events.individual]])
    fold_of = unscorable.argsort(kind="stable").argsort() % _INNER_FOLDS
    folds = fold_of[groups.searchsorted(events.group)]
    merit = np.zeros((len(layers), len(groups)))
    for layer, features in enumerate(layers.values()):
        fold_rows = [np.flatnonzero(folds == fold) for fold in range(_INNER_FOLDS)]
        fold_sums = [_sums(features[r], events.take(r), weights[r]) for r in fold_rows]
        for place, group in enumerate(groups):
            own = events.group == group
            own_sums = _sums(features[own], events.take(own), weights[own])
            sums = [s - own_sums * (f == fold_of[place]) for f, s in enumerate(fold_sums)]
            guesses, total = np.empty_like(events.is_right), np.sum(sums, axis=0)
            for rows, held in zip(fold_rows, sums, strict=True):
                guesses[rows] = _guess(total - held, features[rows])
            merit[layer, place] = accuracies(guesses[~own], events.take(~own)).mean()
    best = merit.argmax(0)
    each = np.stack([leave_one_out(features, events) for features in layers.values()])
    chosen = each[best[groups.searchsorted(events.group)], np.arange(len(events.group))]
    return chosen, [list(layers)[layer] for layer in best]


def _weights(events: Events) -> np.ndarray:
    """The share of the individual's turns that go the other way: 0 if it has one direction only."""
    counts = events.counts()[events.individual]
    return np.where(events.is_right, counts[:, 0], counts[:, 1]) / counts.sum(1)


def _sums(features: np.ndarray, events: Events, weights: np.ndarray) -> np.ndarray:
    """Weighted products of the columns: features, 1, and the direction as ±1."""
    columns = np.column_stack([features, np.ones(len(features)), 2.0 * events.is_right - 1])
    columns *= np.sqrt(weights)[:, None]
    return columns.T @ columns


def _guess(sums: np.ndarray, features: np.ndarray) -> np.ndarray:
    total = sums[-2, -2]
    if total < 1e-9:  # nothing to learn from, and a constant guess scores one half
        return np.zeros(len(features), bool)
    mean = sums[-2, :-2] / total
    covariance = sums[:-2, :-2] / total - np.outer(mean, mean)
    variance = covariance.diagonal()
    penalty = RIDGE * np.where(variance > 1e-10, variance, 1)
    # The weights balance the directions, so their mean is 0.
    slopes = np.linalg.solve(covariance + np.diag(penalty), sums[-1, :-2] / total)
    return features @ slopes.astype(features.dtype) > mean @ slopes
