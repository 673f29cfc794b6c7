"""The priors from which skills are drawn. They are plain data, so a run can store its own."""

from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor

from flywill.schema import Settings

SkillCount = Annotated[int, Field(ge=2, le=1000)]
SkillDim = Annotated[int, Field(ge=1, le=1000)]


class Skills(Settings):
    """By default, no skills: an empty vector."""

    prior: Literal["one-hot", "sphere", "box"] = "one-hot"
    """Uniform over one-hot vectors, unit vectors, or `bounds` in every coordinate."""
    dim: Annotated[int, Field(ge=0, le=1000)] = 0
    bounds: tuple[float, float] = (-1, 1)
    horizon: NonNegativeInt = 0
    """Decisions between fresh draws on the ball; 0 is never. In training, one lasts an episode."""

    @property
    def count(self) -> int:
        """How many skills have a number that users can ask for."""
        return self.dim if self.prior == "one-hot" else 0

    def numbered(self, number: int | np.ndarray) -> np.ndarray:
        return np.eye(self.count, dtype=np.float32)[number]

    def draw(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        if self.count:
            return self.numbered(rng.integers(self.count, size=shape))
        if self.prior == "sphere":
            skills = rng.standard_normal((*shape, self.dim), np.float32)
            return skills / np.linalg.norm(skills, axis=-1, keepdims=True)
        return rng.uniform(*self.bounds, (*shape, self.dim)).astype(np.float32)

    def sample(self, *shape: int, device: torch.device) -> Tensor:
        """Draws that follow from torch's generator, for use inside a drive."""
        rng = np.random.default_rng(int(torch.randint(2**62, ())))
        return torch.from_numpy(self.draw(rng, *shape)).to(device)

    def __str__(self) -> str:
        if not self.dim:
            return "none"
        low, high = self.bounds
        prior = {
            "one-hot": f"{self.dim} one-hot",
            "sphere": f"unit sphere in R^{self.dim}",
            "box": f"[{low:g}, {high:g}]^{self.dim}",
        }[self.prior]
        return prior + (f", every {self.horizon} decisions" if self.horizon else "")
