"""What users can ask of scoring, the rating page and the comparison."""

from typing import Annotated

from pydantic import Field, field_validator

from flywill.schema import Seed, Settings


class ScoreSettings(Settings):
    grid: tuple[Annotated[int, Field(ge=0, le=100)], ...] = tuple(range(0, 101, 10))
    """The checkpoints that score beside the last, in per cent of the training."""
    deltas: tuple[Annotated[int, Field(ge=1, le=100)], ...] = (1, 5, 10, 20, 50)
    """How far back progress looks, in per cent of the training. The paper has 5."""

    @field_validator("grid")
    @classmethod
    def _with_the_last(cls, grid: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted({*grid, 100}))


class StudySettings(Settings):
    trials: Annotated[int, Field(ge=1, le=10_000)] = 25
    """Videos that one person rates, drawn at random."""


class CompareSettings(Settings):
    exclusions: bool = True
    """Leave out raters by the paper's rules."""
    seed: Seed = 0
    """Fixes the ten splits, and the halves for reliability."""
