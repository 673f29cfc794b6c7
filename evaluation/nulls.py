"""What a held-out decoder scores when activity is shifted in time against the turns."""

from collections.abc import Mapping, Sequence

import numpy as np

from flywill.evaluation import held_out_decoding as held_out
from flywill.evaluation.events import WINDOWS, Events, Signal
from flywill.evaluation.recording import Recording

LEAST_SHIFT_S = 60
PROTOCOLS = {"leave one out": (held_out.leave_one_out, 2), "blocked": (held_out.blocked, 1)}
"""Each with the groups that it needs."""

type Test = tuple[str, str, str]
"""Protocol, kind of events and window."""


def can_be_shifted(recording: Recording) -> bool:
    """No held-out score includes a recording that is too short for that."""
    first_s, last_s = recording.covered_s
    return last_s - first_s >= 3 * LEAST_SHIFT_S


def centred_features(
    signals: Sequence[Signal],
    events: Events,
    window: tuple[float, float],
    shifts: Sequence[int] = (),
) -> np.ndarray:
    """Less each individual's mean over time, which says who it is and nothing about a turn."""
    parts = (
        signal.around(events.times_of(index), window, shifts[index] if shifts else 0) - signal.mean
        for index, signal in enumerate(signals)
    )
    return np.concatenate(list(parts), dtype=np.float32)


def null_accuracies(
    signals: Sequence[Signal], kinds: Mapping[str, Events], tests: Sequence[Test], nulls: range
) -> np.ndarray:
    """(null, test). Rotating each recording keeps its identity and its autocorrelation."""
    results = []
    for null in nulls:
        rng, shifts = np.random.default_rng(null), []
        for signal in signals:
            least = int(signal.times_s.searchsorted(signal.times_s[0] + LEAST_SHIFT_S))
            most = max(least, len(signal.times_s) - least)
            shifts.append(int(rng.integers(least, most, endpoint=True)))
        features = {
            (kind, window): centred_features(signals, kinds[kind], WINDOWS[window], shifts)
            for kind, window in {test[1:] for test in tests}
        }
        guesses = [PROTOCOLS[name][0](features[k, w], kinds[k]) for name, k, w in tests]
        scored = zip(guesses, tests, strict=True)
        results.append([held_out.accuracies(g, kinds[test[1]]).mean() for g, test in scored])
    return np.array(results)


def p_value(observed: float, nulls: np.ndarray) -> float:
    return float((1 + (nulls >= observed - 1e-12).sum()) / (1 + len(nulls)))
