"""What users can ask of generating and converting trials."""

from typing import Annotated

from pydantic import Field

from flywill.datasets.physion.names import Scenario, Split
from flywill.schema import Seed, Settings

TrialCount = Annotated[int, Field(ge=0, le=10_000)]


class GenerateSettings(Settings):
    test: TrialCount = 20
    """Stimuli to score, in each scenario (Physion has 150)."""
    train: TrialCount = 40
    """Trials to train on, in each scenario (Physion has 2,000)."""
    scenarios: Annotated[tuple[Scenario, ...], Field(min_length=1)] | None = None
    """Which kinds of scene (default: all eight)."""
    videos: bool = False
    """Also film the test stimuli, for `flywill physion study`."""
    seed: Seed = 0
    """Fixes every trial."""


class ConvertSettings(Settings):
    split: Split | None = None
    """What the trials are for, where their folders and archives do not say."""
