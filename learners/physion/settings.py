"""How the world models train. The fields' own defaults are the `paper` preset."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from flywill.datasets.physion.names import Scenario
from flywill.schema import Seed, Settings

CHECKPOINTS = 100
"""After the untrained one, so that a checkpoint's number is its per cent of the training."""
ParticleCount = Annotated[int, Field(ge=1, le=20_000)]

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "quick": {
        "steps": 16_000,
        "width": 64,
        "learning_rate": 1.5e-3,
        "schedule": "linear",
        "rigid_output_gain": 0.1,
        "offset_gain": 10,
        "max_gradient_norm": 0.1,
        "first_frame": 3,
        "training_particles": 32,
        "scoring_particles": 32,
        "cloth_particles": 256,
        "validation_scenes": 32,
    },
    "smoke": {
        "steps": 100,
        "width": 8,
        "batch": 1,
        "training_particles": 16,
        "scoring_particles": 16,
        "cloth_particles": 16,
        "validation_scenes": 1,
    },
}


class WorldModelSettings(Settings):
    preset: Literal["quick", "paper", "smoke"] = "quick"
    """The defaults to start from: a narrow model for CPUs, as published, or for tests."""
    seed: Seed = 0
    """Fixes all four networks, and the scenes that they see."""
    scenario: Scenario | None = None
    """Train on this scenario alone (default: all of them together)."""
    steps: Annotated[int, Field(ge=1, le=10**9)] = 1_000_000
    """Scenes that each network sees. A checkpoint is kept at every hundredth of them."""
    batch: Annotated[int, Field(ge=1, le=100)] = 2
    """Scenes in one update."""
    width: Annotated[int, Field(ge=2, le=1000)] = 200
    """Of a particle's effects. Edges are half as wide again."""
    learning_rate: PositiveFloat = 1e-4
    """Adam's first step size."""
    schedule: Literal["plateau", "linear"] = "plateau"
    """The rate falls by a fifth whenever validation stalls, or else steadily to zero."""
    rigid_output_gain: PositiveFloat = 1
    """Multiplies the first weights and the rate of the layer whose outputs are divided by 0.01."""
    offset_gain: PositiveFloat = 1
    """Multiplies the first weights on a particle's offset in its object, a small input."""
    max_gradient_norm: PositiveFloat | None = None
    """Gradients are scaled down to this norm (published: never)."""
    first_frame: Annotated[int, Field(ge=3, le=10_000)] = 45
    """The earliest frame to learn from."""
    training_particles: ParticleCount = 3000
    """The most that are drawn from one rigid object, in training."""
    scoring_particles: ParticleCount = 1000
    """The same, in scoring."""
    cloth_particles: ParticleCount | None = None
    """The most that are drawn from a cloth, in both (published: all of them)."""
    validation_scenes: Annotated[int, Field(ge=1, le=1000)] = 200
    """Drawn once, from the tenth of the trials that is held out."""

    @model_validator(mode="after")
    def _fills_whole_batches(self) -> Self:
        if self.steps % (unit := CHECKPOINTS * self.batch):
            raise ValueError(f"steps cannot be {self.steps}: give a multiple of {unit}")
        return self

    @classmethod
    def new(cls, given: Mapping[str, Any]) -> Self:
        """A user's values over their preset's."""
        return cls.parse(PRESETS.get(given.get("preset", "quick"), {}) | dict(given))
