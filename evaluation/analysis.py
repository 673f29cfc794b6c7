"""The whole analysis of a cohort, be it an agent's rollouts or real flies, as plain tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from flywill.errors import FlywillError
from flywill.evaluation import behaviour, nulls
from flywill.evaluation import held_out_decoding as held_out
from flywill.evaluation.cohort import BEHAVIOUR, Cohort
from flywill.evaluation.events import WINDOWS, Events, stationary_subset
from flywill.evaluation.exports import Table
from flywill.evaluation.published_decoding import (
    identity_features,
    published_score,
    why_undecodable,
)
from flywill.evaluation.recording import Recording
from flywill.evaluation.scores import Score, mean_over_individuals
from flywill.evaluation.settings import AnalysisSettings
from flywill.evaluation.sum_difference import sum_difference
from flywill.evaluation.turns import find_turns

type FanOut = Callable[[str, Callable[..., Any], Sequence[tuple]], list[Any]]
"""Given a label, calls a function on each tuple of arguments, and returns the results in order."""

IDENTITY = "identity only"
GAIN = "gain over behaviour"
CHOSEN_INSIDE = "layer chosen inside the folds"
_NULLS_PER_TASK = 10
_CONSTANT = Score(why_undefined="these features never vary")
_LAGS_S = range(-14, 1)


class Analysis(NamedTuple):
    """Tables are lists of rows. None stands for undefined, and `why_undefined` gives the reason."""

    cohort: dict[str, Any]
    individuals: Table
    skills: Table
    decoding: Table
    time_course: Table
    sum_difference: Table
    sum_difference_points: dict[str, list]

    def score(
        self, protocol: str, features: str, window: str = "before", events: str = "peaks"
    ) -> dict[str, Any]:
        """One row of `decoding`."""
        wanted = {"protocol": protocol, "features": features, "window": window, "events": events}
        for row in self.decoding:
            if wanted.items() <= row.items():
                return row
        raise FlywillError(f"there is no score with {wanted}: `decoding` lists them all")

    def neural(
        self, protocol: str, features: str | None = None, events: str = "peaks"
    ) -> dict[str, Any]:
        """A score that needs activity: as published the best layer's, else the main layer's."""
        if not self.cohort["main_layer"]:
            return _row(protocol, "", Score(why_undefined="no activity is recorded"))
        best = self.cohort["best_layer"] if protocol == "published" else None
        return self.score(protocol, features or best or self.cohort["main_layer"], events=events)


def in_turn(label: str, function: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
    return [function(*arguments) for arguments in calls]


def analyse(
    recordings: list[Recording], settings: AnalysisSettings, fan_out: FanOut = in_turn
) -> Analysis:
    turns = [find_turns(recording, settings) for recording in recordings]
    summary, individuals = (
        behaviour.cohort(recordings, turns),
        behaviour.individuals(recordings, turns),
    )
    # A fly without imaging still counts for bias and coverage.
    if any(recording.layers for recording in recordings):
        turns = [found for found, r in zip(turns, recordings, strict=True) if r.layers]
        recordings = [recording for recording in recordings if recording.layers]
    cohort = Cohort(recordings, turns)
    decoding = _published(cohort, recordings, settings.tune, fan_out)
    summary |= {
        "nulls": settings.nulls,
        "main_layer": cohort.main_layer,
        "best_layer": _best_layer(cohort, decoding),
    }
    decoding += _held_out(cohort, settings.nulls, fan_out)
    codes = sum_difference(recordings, turns) if cohort.layers else ([], {})
    skills = behaviour.skills(recordings)
    return Analysis(summary, individuals, skills, decoding, _time_course(cohort), *codes)


def _published(cohort: Cohort, recordings: list[Recording], tune: bool, fan_out: FanOut) -> Table:
    events = cohort.peaks
    quiet = stationary_subset(recordings, events)
    jobs = {
        (name, window, "peaks"): (features, events, False)
        for (name, window), features in cohort.published.items()
    }
    jobs[IDENTITY, "before", "peaks"] = identity_features(events), events, False
    for name in cohort.signals:
        features = cohort.published[name, "before"]
        jobs[name, "before", "stationary"] = features[quiet], events.take(quiet), False
    run = in_turn if why_undecodable(events) else fan_out
    scores = run("decode", published_score, list(jobs.values()))
    scores = [
        _CONSTANT if key[0] in cohort.constant else s for key, s in zip(jobs, scores, strict=True)
    ]
    rows = [
        _row("published", name, s, *rest) for (name, *rest), s in zip(jobs, scores, strict=True)
    ]
    if tune and cohort.main_layer and not recordings[0].is_agent:
        call = cohort.published[cohort.main_layer, "before"], events, True
        rows.append(_row("nested", cohort.main_layer, *run("tune", published_score, [call])))
    return rows


def _best_layer(cohort: Cohort, published: Table) -> str | None:
    """As published, on the very turns that then score it."""
    scores = {
        row["features"]: row["accuracy"]
        for row in published
        if row["features"] in cohort.layers
        and row["accuracy"] is not None
        and (row["window"], row["events"]) == ("before", "peaks")
    }
    return max(scores, key=scores.__getitem__, default=None)


def _held_out(cohort: Cohort, null_count: int, fan_out: FanOut) -> Table:
    rows, tested = [], {}
    for test in product(nulls.PROTOCOLS, cohort.kinds, WINDOWS):
        protocol, kind, window = test
        scores = _held_out_scores(cohort, test)
        rows += [_row(protocol, name, score, window, kind) for name, score in scores.items()]
        if cohort.main_layer and not scores[cohort.main_layer].why_undefined:
            tested[test] = rows[-len(scores)]

    if tested and null_count:
        signals = cohort.signals[cohort.main_layer]
        shares = (
            range(null_count)[i : i + _NULLS_PER_TASK]
            for i in range(0, null_count, _NULLS_PER_TASK)
        )
        calls = [(signals, cohort.kinds, list(tested), share) for share in shares]
        by_test = np.concatenate(fan_out("nulls", nulls.null_accuracies, calls)).T
        for row, shifted in zip(tested.values(), by_test, strict=True):
            row |= {
                "p": nulls.p_value(row["accuracy"], shifted),
                "null_mean": float(shifted.mean()),
            }
    if len(cohort.layers) > 1:
        rows.append(_row("leave one out", CHOSEN_INSIDE, _chosen_inside(cohort)))
    return rows


def _held_out_scores(cohort: Cohort, test: nulls.Test) -> dict[str, Score]:
    """Of the main layer, which comes first, of behaviour, and of what the one adds to the other."""
    (guess, least_groups), events = nulls.PROTOCOLS[test[0]], cohort.kinds[test[1]]
    names = [*cohort.signals, *[GAIN] * bool(cohort.layers)]
    if reason := held_out.why_unscorable(events, least_groups):
        return dict.fromkeys(names, Score(why_undefined=reason))
    features = {
        name: nulls.centred_features(signals, events, WINDOWS[test[2]])
        for name, signals in cohort.signals.items()
    }
    each = {name: held_out.accuracies(guess(x, events), events) for name, x in features.items()}
    if cohort.layers:
        both = guess(np.hstack(list(features.values())), events)
        each[GAIN] = held_out.accuracies(both, events) - each[BEHAVIOUR]
    constant = cohort.constant | ({GAIN} if cohort.main_layer in cohort.constant else set())
    return {n: _CONSTANT if n in constant else mean_over_individuals(v) for n, v in each.items()}


def _chosen_inside(cohort: Cohort) -> Score:
    events = cohort.kinds["peaks"]
    if reason := held_out.why_unscorable(events, 3):
        return Score(why_undefined=reason)
    varying = {name: x for name, x in cohort.centred_before.items() if name not in cohort.constant}
    if not varying:
        return _CONSTANT
    guesses, layers = held_out.with_layer_chosen_inside(varying, events)
    note = ", ".join(f"{layer} {count} times" for layer, count in Counter(layers).most_common())
    return held_out.score(guesses, events)._replace(note=note)


def _time_course(cohort: Cohort) -> Table:
    """Held-out accuracy from one second at a time."""
    events: Events = cohort.kinds["merged"]
    if held_out.why_unscorable(events, 2):
        return []
    rows = []
    for (name, signals), lag_s in product(cohort.signals.items(), _LAGS_S):
        if name in cohort.constant:
            continue
        features = nulls.centred_features(signals, events, (lag_s - 0.6, lag_s + 0.4))
        score = held_out.score(held_out.leave_one_out(features, events), events)
        ends = {"accuracy": score.accuracy, "low": score.low, "high": score.high}
        rows.append({"features": name, "seconds_from_onset": lag_s, **ends})
    return rows


def _row(
    protocol: str, features: str, score: Score, window: str = "before", events: str = "peaks"
) -> dict[str, Any]:
    keys = {"protocol": protocol, "features": features, "window": window, "events": events}
    return keys | score._asdict() | {"parts": list(score.parts), "p": None, "null_mean": None}
