"""Whether skills that were learnt in fast physics can still be told apart in exact physics."""

from collections.abc import Iterator

import joblib
import numpy as np
import torch

from calibration.gate import Check
from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.cluster.runs import stored_grooming
from flywill.cluster.settings import RunSettings
from flywill.storage.run import Checkpoint, Run, physics_label
from flywill.worlds.arena import Arena
from flywill.worlds.grooming import Grooming

_EPISODES_PER_UNIT = 10


def transfer_checks(run: Run, episodes: int) -> Iterator[Check]:
    """Both physics play the same fresh layouts and skills, judged by the run's discriminator."""
    policy, grooming = run.policy_at(None), stored_grooming(run)
    if (policy.settings["drive"], physics_label(policy.settings)) != ("diayn", "fast"):
        raise SystemExit("name a DIAYN run that trained wholly in fast physics")
    chance = 1 / policy.settings["drive_options"]["skills"]
    fast, exact = (
        skill_accuracies(policy, grooming, physics, episodes) for physics in ("fast", "exact")
    )
    yield Check("skill accuracy in fast physics", fast.mean(), low=3 * chance)
    yield Check("skill accuracy in exact physics", exact.mean())
    kept = (exact.mean() - chance) / (fast.mean() - chance)
    yield Check("share of above-chance accuracy kept", kept, low=0.9)
    residuals = exact - chance - kept * (fast - chance)
    error = residuals.std(ddof=1) / np.sqrt(len(fast)) / (fast.mean() - chance)
    yield Check("  its standard error", error)


def skill_accuracies(
    policy: Checkpoint, grooming: Grooming | None, physics: str, episodes: int
) -> np.ndarray:
    """One per episode."""
    units = [
        Unit(policy.rollouts + 1, range(first, min(episodes, first + _EPISODES_PER_UNIT)))
        for first in range(0, episodes, _EPISODES_PER_UNIT)
    ]
    played = joblib.Parallel(-1)(
        joblib.delayed(_play)(policy, grooming, physics, unit) for unit in units
    )
    return np.concatenate(played)


@torch.no_grad()
def _play(policy: Checkpoint, grooming: Grooming | None, physics: str, unit: Unit) -> np.ndarray:
    settings = RunSettings.parse(policy.settings | {"physics": physics})
    actor = RolloutActor(settings, settings.seed, lambda: Arena(settings, grooming))
    episodes = actor.play(policy.snapshot, unit)
    steps = actor.agent.transitions(episodes)
    named = actor.agent.drive.diagnostics(steps)["skill_accuracy"].numpy()
    return np.bincount(episodes.episode_of_decision, named) / episodes.lengths
