"""How a rollout is cut into units of work."""

from itertools import pairwise
from typing import Annotated, NamedTuple

from pydantic import Field

from flywill.schema import Settings

EpisodeCount = Annotated[int, Field(ge=1, le=65_536)]


class Unit(NamedTuple):
    """With a snapshot and the run's seed, this fixes the unit's episodes bit for bit."""

    rollout: int
    """0 is the warm-up."""
    episodes: range
    exact: bool = False
    """Play in exact physics, whichever the run began in."""


class RolloutSettings(Settings):
    episodes: EpisodeCount = 4096
    """Episodes between one update and the next."""
    episodes_per_unit: Annotated[int, Field(ge=1, le=64)] = 4
    """The most episodes that one actor steps together."""
    warmup_episodes: EpisodeCount = 256
    """Episodes played without learning, to set statistics and scales."""
    overlap: bool = False
    """Play the next rollout while the learner works, with a snapshot one update old."""

    def units(self, rollout: int, exact: bool = False) -> list[Unit]:
        """The last eighth comes in units of half the size, so that the actors end together."""
        episodes = range(self.episodes if rollout else self.warmup_episodes)
        size = self.episodes_per_unit
        tail = len(episodes) - len(episodes) // 8
        starts = [*episodes[:tail:size], *episodes[tail :: max(1, size // 2)], len(episodes)]
        return [Unit(rollout, episodes[start:end], exact) for start, end in pairwise(starts)]
