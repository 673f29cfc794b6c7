"""The reward functions that the paper singles out, and what it found for them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

PAPER_RELIABILITY = 0.935
ADVERSARIAL = "adversarial_at100_k1"
PAPER_R = {
    ADVERSARIAL: 0.361,
    "progress_at10_k1_delta5": 0.26,
    "progress_at100_k1_delta5": 0.045,
    "rnd_at100": 0.212,
    "disagreement_at100_k1": 0.109,
    "collisions_total": 0.261,
    "collisions_initial": 0.092,
    "collisions_mean": 0.131,
    "collisions_min": 0.027,
    "collisions_max": 0.188,
    "position_mean": 0.186,
    "position_min": 0.079,
    "position_max": 0.159,
    "position_variance_initial": -0.003,
    "position_variance_mean": 0.099,
    "position_variance_min": 0.006,
    "position_variance_max": 0.13,
    "velocity_mean": 0.05,
    "velocity_min": -0.002,
    "velocity_max": 0.145,
    "velocity_variance_initial": 0.0,
    "velocity_variance_mean": -0.007,
    "velocity_variance_min": 0.047,
    "velocity_variance_max": -0.004,
    "num_objects": 0.107,
    "num_categories": 0.0,
    "num_distractors": 0.038,
}
"""Across scenarios, measured from Figure 3a of Martinez et al. 2023."""
_LEARNT = r"(adversarial|disagreement|progress|rnd)_at(\d+)(?:_k(\d))?(?:_delta(\d+))?"


class Predictors(NamedTuple):
    """Each stimulus's total under every reward function."""

    stimuli: np.ndarray
    scenarios: np.ndarray
    totals: dict[str, np.ndarray]

    @staticmethod
    def of(table: pa.Table) -> "Predictors":
        columns = {name: np.array(table[name].to_pylist()) for name in table.column_names}
        del columns["generated"]
        return Predictors(columns.pop("stimulus"), columns.pop("scenario"), columns)

    def take(self, rows: np.ndarray) -> "Predictors":
        totals = {name: column[rows] for name, column in self.totals.items()}
        return Predictors(self.stimuli[rows], self.scenarios[rows], totals)

    def columns(self, names: list[str]) -> np.ndarray:
        return np.column_stack([self.totals[name] for name in names])

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.totals if re.fullmatch(pattern, name)]

    @property
    def learnt(self) -> list[str]:
        """Those on the grid. The other adversarial ones are only what progress looked back to."""
        grid = {name.removeprefix("rnd_at") for name in self.matching(r"rnd_.*")} or {"100"}
        matches = (re.fullmatch(_LEARNT, name) for name in self.totals)
        return [match[0] for match in matches if match and match[2] in grid]

    @property
    def scene_features(self) -> list[str]:
        return [name for name in PAPER_R if not re.fullmatch(_LEARNT, name)]

    @property
    def headline(self) -> list[str]:
        return [*(name for name in PAPER_R if name in self.totals), "frames"]
