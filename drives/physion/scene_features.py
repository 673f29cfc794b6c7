"""The 22 reward functions that need no model: plain statistics of a scene's objects."""

from collections.abc import Sequence

import numpy as np

INTERVAL_FRAMES = 30
"""A second of the video that people saw."""
_ENTER, _EXIT = 0, 2
_SUMMARIES = {"mean": np.mean, "min": np.min, "max": np.max}


def scene_features(
    positions_m: np.ndarray,
    velocities_m_s: np.ndarray,
    collisions: np.ndarray,
    models: Sequence[str],
    distractors: int,
) -> dict[str, float]:
    """States are (frame, object, 3). A collision is a frame, two objects and a kind of event."""
    features: dict[str, float] = {}
    for name, states in ("position", positions_m), ("velocity", velocities_m_s):
        spread = states.var(1, dtype=float).sum(1)
        features |= _summaries(name, states.astype(float))
        features |= {f"{name}_variance_initial": spread[0]} | _summaries(f"{name}_variance", spread)

    frames = len(positions_m)
    per_frame = np.bincount(collisions[collisions[:, 3] == _ENTER, 0], minlength=frames)
    # Equal intervals, because a short last one would set the minimum.
    intervals = np.array_split(per_frame, max(1, round(frames / INTERVAL_FRAMES)))
    features |= _summaries("collisions", np.array([interval.sum() for interval in intervals]))
    features |= {
        "collisions_total": int(per_frame.sum()),
        "collisions_initial": _pairs_that_part(collisions),
        "num_objects": len(models),
        "num_categories": len(set(models)),
        "num_distractors": distractors,
    }
    return {name: float(value) for name, value in features.items()}


def _summaries(name: str, values: np.ndarray) -> dict[str, float]:
    return {f"{name}_{kind}": float(summary(values)) for kind, summary in _SUMMARIES.items()}  # type: ignore[operator]


def _pairs_that_part(collisions: np.ndarray) -> int:
    """Of those that touch at the start, which a first event other than entering also shows."""
    began_touching, parted = dict[tuple[int, ...], bool](), set()
    for frame, *pair, event in collisions.tolist():
        began_touching.setdefault(tuple(pair), frame == 0 or event != _ENTER)
        if event == _EXIT:
            parted.add(tuple(pair))
    return sum(began_touching[pair] for pair in parted)
