"""The published decoder: an elastic net, on five shuffled folds of all individuals' turns."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from flywill.evaluation.events import LEAST_TURNS_EACH_WAY, Events
from flywill.evaluation.scores import Score, interval

_FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
_INNER_FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
_GRID = {"net__alpha": [100, 10, 1], "net__l1_ratio": [0.25, 0.5, 0.75]}
_MOST_EPOCHS = 500


def why_undecodable(events: Events) -> str | None:
    left, right = events.counts().sum(0).astype(int)
    if min(left, right) >= LEAST_TURNS_EACH_WAY:
        return None
    return f"{left} left and {right} right turns have whole windows, and each side needs 5"


def published_score(features: np.ndarray, events: Events, tune: bool = False) -> Score:
    """With `tune`, inner folds choose C and the l1 ratio, which are otherwise as published."""
    if reason := why_undecodable(events):
        return Score(why_undefined=reason)
    truth, guesses = events.is_right, np.empty_like(events.is_right)
    folds, chosen, unconverged, empty = [], [], 0, 0
    for training, test in _FOLDS.split(features, truth):
        model = _fitted(features[training], truth[training], tune)
        guesses[test] = model.predict(features[test])
        folds.append(balanced_accuracy_score(truth[test], guesses[test]))
        chosen.append(f"C {1 / model['net'].alpha:g}, l1 {model['net'].l1_ratio:g}")
        unconverged += int(model["net"].n_iter_[0] >= _MOST_EPOCHS)
        empty += not model["net"].coef_.any()

    notes = [
        *(chosen if tune else []),
        *[f"{unconverged} folds did not converge"] * (unconverged > 0),
        *[f"the penalty left {empty} folds no feature"] * (empty > 0),
    ]
    tallies = np.stack([events.counts(guesses == truth), events.counts()], 1)
    ends = interval(tallies[tallies[:, 1].any(1)], _pooled_accuracy)
    return Score.of(np.array(folds), ends, "; ".join(notes) or None)


def identity_features(events: Events) -> np.ndarray:
    """All that a decoder needs to guess each individual's usual direction."""
    return (events.individual[:, None] == np.unique(events.individual)).astype(np.float32)


def _fitted(features: np.ndarray, truth: np.ndarray, tune: bool) -> Pipeline:
    net = LogisticRegression(
        alpha=10,  # 1 / C
        l1_ratio=0.75,
        solver="saga",
        class_weight="balanced",
        tol=1e-3,
        max_iter=_MOST_EPOCHS,
        random_state=0,
    )
    model = Pipeline([("z", StandardScaler()), ("net", net)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it goes into the score's note
        if not tune:
            return model.fit(features, truth)
        search = GridSearchCV(model, _GRID, scoring="balanced_accuracy", cv=_INNER_FOLDS)
        return search.fit(features, truth).best_estimator_


def _pooled_accuracy(resamples: np.ndarray) -> np.ndarray:
    hits, turns = resamples.sum(1).transpose(1, 0, 2)
    return (hits / turns).mean(1)
