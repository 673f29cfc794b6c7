"""The priors from which skills are drawn."""

import numpy as np


class Skills:
    """The prior of a drive without skills: an empty vector."""

    dim = 0
    count = 0
    """How many skills have a number that users can ask for."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return np.zeros(0, np.float32)

    def numbered(self, number: int) -> np.ndarray:
        return np.eye(self.count, dtype=np.float32)[number]


class OneHotSkills(Skills):
    def __init__(self, count: int) -> None:
        self.dim = self.count = count

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return self.numbered(int(rng.integers(self.count)))
