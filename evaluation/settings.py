"""What users can set when they test, analyse or film a fly."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator

from flywill.schema import Settings
from flywill.worlds.interface import DECISION_S

_PUBLISHED_ROLLOUTS = 9


class PolicyChoice(Settings):
    at: NonNegativeInt | None = None
    """Use the milestone at this many decisions (default: the latest policy)."""
    seed: NonNegativeInt = 0
    """Fixes layouts, skills, leg phases and sampled actions."""


class AssaySettings(PolicyChoice):
    rollouts: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """How many rollouts (default: 9, or one for each of --skills)."""
    minutes: Annotated[float, Field(ge=0.01, le=1440)] = 30
    """Simulated minutes in each rollout."""
    skills: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] | Literal["all"] | None = (
        None
    )
    """Skill numbers, taken in turn, or `all` (default: drawn at random)."""

    @field_validator("skills", mode="before")
    @classmethod
    def _accept_lists_of_words(cls, skills: object) -> object:
        if isinstance(skills, list) and all(isinstance(word, str) for word in skills):
            words = " ".join(skills).replace(",", " ").lower().split()
            return "all" if words == ["all"] else words
        return skills

    @property
    def decisions(self) -> int:
        return round(self.minutes * 60 / DECISION_S)

    @property
    def rollout_count(self) -> int:
        """With `all` skills, right only once they are listed."""
        listed = self.skills if isinstance(self.skills, tuple) else ()
        return self.rollouts or len(listed) or _PUBLISHED_ROLLOUTS


class SuccessSettings(PolicyChoice):
    episodes: Annotated[int, Field(ge=1, le=100_000)] = 50
    """How many episodes."""
    physics: Literal["exact", "fast"] = "exact"
    """The physics to test in, whichever the policy was trained in."""
    greedy: bool = True
    """Take the likeliest action, as published, rather than a sampled one."""


class TurnSettings(Settings):
    threshold: PositiveFloat = 200
    """A turn is a peak of smoothed yaw at least this fast, in degrees per second."""
    trim_s: NonNegativeFloat | None = None
    """Seconds ignored at each end (default: 40, or 0 in recordings under 160 s)."""


class AnalysisSettings(TurnSettings):
    nulls: Annotated[int, Field(ge=0, le=100_000)] = 199
    """Circular shifts behind each p-value."""
    tune: bool = False
    """For real flies, also choose the elastic net's settings by nested cross-validation."""


class BallSettings(Settings):
    radius_mm: Annotated[float, Field(ge=0.5, le=500)] | None = None
    """The ball's radius, which is required: 4.5 in DANDI 000727."""
    rate_hz: Annotated[float, Field(ge=1, le=10_000)] | None = None
    """A FicTrac file's frame rate (default: from its column 22)."""
    forward_axis: Literal["y", "-y", "x", "-x"] = "y"
    """The lab axis about which walking forward turns the ball. Write --forward-axis=-x."""


class FlySettings(BallSettings):
    labels: Path | None = None
    """A NIfTI volume of brain regions. Without it, NWB files give behaviour alone."""
    regions: tuple[int, int] = (83, 38)
    """The labels of the left and the right region; these are the IPS in the JFRC2010 atlas."""


class VideoSettings(PolicyChoice):
    world: Literal["arena", "ball"] = "arena"
    """Where the fly was trained, or the tethered ball."""
    seconds: Annotated[float, Field(ge=DECISION_S, le=3600)] = 5
    """Simulated seconds. The video plays them at half speed."""
    skill: NonNegativeInt | None = None
    """A skill's number (default: one that walks, drawn at random)."""
