"""Which world a fly lives in."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from flywill.schema import Settings
from flywill.worlds.layout import LAYOUT_RULES


class WorldSettings(Settings):
    task: Literal["arena", "odor"] = "arena"
    """The random arena, or the odour-seeking task."""
    physics: Literal["exact", "fast"] = "exact"
    """MuJoCo at FlyGym's own step of 0.1 ms, or at a coarser one fitted to it."""
    obstacles: tuple[NonNegativeInt, NonNegativeInt] | None = None
    """Fewest and most obstacles in an episode (arena: 12 50; odor: 3 5)."""
    episode_decisions: Annotated[int, Field(ge=1, le=1000)] = 50
    """An episode's time limit, in decisions of 0.1 s."""

    @property
    def obstacle_range(self) -> tuple[int, int]:
        return self.obstacles or LAYOUT_RULES[self.task].obstacles

    @model_validator(mode="after")
    def _obstacles_fit(self) -> Self:
        low, high = self.obstacle_range
        most = LAYOUT_RULES[self.task].most_obstacles
        if not low <= high <= most:
            raise ValueError(
                f"obstacles cannot be {low} to {high}: give the lower count first, "
                f"and at most {most} in the {self.task} task"
            )
        return self
