"""How the learner learns. The defaults are the published values."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from flywill.drives.registry import DriveSettings
from flywill.schema import Settings

Fraction = Annotated[float, Field(ge=0, le=1)]


class PPOSettings(Settings):
    epochs: NonNegativeInt = 10
    """Passes over each rollout. 0 leaves the policy untrained while the drive learns."""
    minibatch_episodes: PositiveInt = 82
    """Whole episodes per gradient step."""
    learning_rate: PositiveFloat = 3e-4
    """Adam's constant step size."""
    eye_learning_rate: NonNegativeFloat | None = None
    """The same for the eye network. 0 keeps it as it was drawn (default: learning_rate)."""
    gamma: Fraction = 0.99
    """Discount per decision."""
    gae_lambda: Fraction = 0.95
    """Decay of generalised advantage estimation."""
    clip: PositiveFloat = 0.2
    """How far from 1 a probability ratio still earns a gradient."""
    value_weight: NonNegativeFloat = 0.5
    """Weight of the critic's squared error."""
    entropy_weight: NonNegativeFloat = 0.001
    """Weight of the entropy bonus."""
    max_gradient_norm: PositiveFloat = 0.5
    """Gradients are scaled down to this global norm."""
    target_kl: PositiveFloat = 0.03
    """An update ends when a minibatch's divergence passes 1.5 times this."""
    bootstrap_on_leaving: bool = False
    """Treat leaving the arena as a time limit, so that it forfeits no future reward."""


class DriveUpdateSettings(Settings):
    steps: NonNegativeInt = 1
    """Adam steps on the drive per rollout."""
    batch_size: PositiveInt | None = None
    """Transitions per step (default: the drive's published size)."""
    learning_rate: PositiveFloat = 1e-4
    """Adam's constant step size."""


class ComputeSettings(Settings):
    """These change the rounding, so a run keeps them wherever it resumes."""

    threads: Annotated[int, Field(ge=1, le=256)] = 1
    """The learner's CPU threads (default: the usable cores, up to 8)."""
    precision: Literal["float32", "bfloat16"] = "float32"
    """The arithmetic of PPO's passes. bfloat16 is faster only on hardware made for it."""


class LearnerSettings(DriveSettings):
    skill_gain: PositiveFloat = 1
    """Multiplies the LSTMs' initial weights on the skill, which 310 features otherwise drown."""
    ppo: PPOSettings = PPOSettings()
    drive_update: DriveUpdateSettings = DriveUpdateSettings()
    learner: ComputeSettings = ComputeSettings()
