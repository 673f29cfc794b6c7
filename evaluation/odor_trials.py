"""How often a policy reaches the source in fresh episodes of the odour task."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

from flywill.agent.seeds import Stream, generator
from flywill.evaluation.pilot import Pilot, Trained
from flywill.evaluation.settings import SuccessSettings
from flywill.worlds.arena import Arena
from flywill.worlds.grooming import Grooming
from flywill.worlds.interface import Ending
from flywill.worlds.settings import WorldSettings


class Trial(NamedTuple):
    ending: Ending
    task_return: float
    closest_mm: float
    """To the source, at the end of any decision."""


def play_trial(trained: Trained, arena: Arena, settings: SuccessSettings, index: int) -> Trial:
    rng = generator(settings.seed, Stream.ODOR_TRIAL, index)
    observation, pilot = arena.reset(rng), Pilot(trained, None, rng)
    ending, task_return, closest_mm = None, 0.0, np.inf
    while ending is None:
        sampled, activity = pilot.decide(observation)
        action = int(activity.logits.argmax()) if settings.greedy else sampled
        observation, reward, ending = arena.step(action)
        task_return += reward
        closest_mm = min(closest_mm, arena.source_distances_mm().min())
    return Trial(ending, task_return, closest_mm)


def play_fresh_trial(
    trained: Trained,
    world: WorldSettings,
    grooming: Grooming | None,
    settings: SuccessSettings,
    index: int,
) -> Trial:
    return play_trial(trained, Arena(world, grooming), settings, index)


def summarise(trials: list[Trial]) -> dict[str, Any]:
    endings = Counter(trial.ending for trial in trials)
    successes = binomtest(endings[Ending.REACHED_SOURCE], len(trials))
    return {
        "success_rate": float(successes.statistic),
        "interval_95": [float(end) for end in successes.proportion_ci(method="wilson")],
        "mean_return": float(np.mean([trial.task_return for trial in trials])),
        "mean_closest_mm": float(np.mean([trial.closest_mm for trial in trials])),
        "endings": {ending.name.lower(): endings[ending] for ending in Ending},
    }
