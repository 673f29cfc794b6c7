"""How a rollout is cut into units of work."""

from typing import Annotated, NamedTuple

from pydantic import Field

from flywill.schema import Settings

EpisodeCount = Annotated[int, Field(ge=1, le=65_536)]


class Unit(NamedTuple):
    """With a snapshot and the run's seed, this fixes the unit's episodes bit for bit."""

    rollout: int
    """0 is the warm-up."""
    episodes: range


class RolloutSettings(Settings):
    episodes: EpisodeCount = 4096
    """Episodes between one update and the next."""
    episodes_per_unit: Annotated[int, Field(ge=1, le=64)] = 4
    """Episodes that one actor steps together."""
    warmup_episodes: EpisodeCount = 256
    """Episodes played without learning, to set statistics and scales."""
    overlap: bool = False
    """Play the next rollout while the learner works, with a snapshot one update old."""

    def units(self, rollout: int) -> list[Unit]:
        episodes = range(self.episodes if rollout else self.warmup_episodes)
        size = self.episodes_per_unit
        return [Unit(rollout, episodes[start : start + size]) for start in episodes[::size]]
