"""How individuals and skills walk: bias and its spread, ground covered, and choice of action."""

import math
from typing import Any

import numpy as np

from flywill.evaluation.recording import Recording
from flywill.evaluation.scores import interval
from flywill.evaluation.turns import Turns
from flywill.worlds.interface import SAMPLES_PER_DECISION, Primitive

CELL_MM = 5


def individuals(recordings: list[Recording], turns: list[Turns]) -> list[dict[str, Any]]:
    visited = cells_visited(recordings)
    return [
        {
            "individual": recording.name,
            "skill": recording.skill,
            **found.summary(),
            "bias_with_half_turns": half_turn_bias(found),
            "cells_visited": len(cells),
        }
        for recording, found, cells in zip(recordings, turns, visited, strict=True)
    ]


def half_turn_bias(turns: Turns) -> float | None:
    """Defined also for the extreme individuals, which turn one way only."""
    left, right = map(len, turns.peaks)
    return math.log((right + 0.5) / (left + 0.5)) if left + right else None


def cells_visited(recordings: list[Recording]) -> list[np.ndarray]:
    """The 5 mm cells on each path, as complex numbers, for as long as the shortest path lasts."""
    samples = min(len(recording.times_s) for recording in recordings) + 1
    paths = (np.floor(recording.path_mm()[:samples] / CELL_MM + 0.5) for recording in recordings)
    return [np.unique(path @ [1, 1j]) for path in paths]


def cohort(recordings: list[Recording], turns: list[Turns]) -> dict[str, Any]:
    biases = np.array([found.bias for found in turns if found.bias is not None])
    halves = [bias for bias in map(half_turn_bias, turns) if bias is not None]
    low, high = interval(biases, lambda resamples: resamples.std(1, ddof=1)) or (None, None)
    return {
        "individuals": len(recordings),
        "minutes": float(min(recording.times_s[-1] for recording in recordings) / 60),
        "left": sum(len(found.left) for found in turns),
        "right": sum(len(found.right) for found in turns),
        "defined_biases": len(biases),
        "bias_spread": float(biases.std(ddof=1)) if len(biases) > 1 else None,
        "bias_spread_low": low,
        "bias_spread_high": high,
        "bias_spread_with_half_turns": float(np.std(halves, ddof=1)) if len(halves) > 1 else None,
        "cells_visited": len(np.unique(np.concatenate(cells_visited(recordings)))),
    }


def skills(recordings: list[Recording]) -> list[dict[str, Any]]:
    """A row for each numbered skill, over all the decisions that it held. Flies have none."""
    if not recordings[0].is_agent:
        return []
    skill, action = (
        np.concatenate([recording.activity(name) for recording in recordings]).astype(float)
        for name in ("skill", "action")
    )
    forward, yaw = (
        np.concatenate([getattr(r, name) for r in recordings]).reshape(-1, SAMPLES_PER_DECISION)
        for name in ("forward_mm_s", "yaw_deg_s")
    )
    return [
        {
            "skill": int(number),
            "decisions": int((held := skill == number).sum()),
            "forward_mm_s": float(forward[held].mean()),
            "yaw_deg_s": float(yaw[held].mean()),
            **{p.name.lower(): float((action[held] == p).mean()) for p in Primitive},
        }
        for number in np.unique(skill[~np.isnan(skill)])
    ]
