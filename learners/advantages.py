"""Generalised advantage estimation (Schulman et al. 2016) over whole episodes."""

import numpy as np

from flywill.agent.episodes import Episodes
from flywill.learners.settings import PPOSettings
from flywill.worlds.interface import Ending


def advantages_and_returns(
    episodes: Episodes, settings: PPOSettings
) -> tuple[np.ndarray, np.ndarray]:
    """A time limit bootstraps from the true last observation. Other endings are worth nothing."""
    cut_short = episodes.endings == Ending.TIME_LIMIT
    if settings.bootstrap_on_leaving:
        cut_short |= episodes.endings == Ending.LEFT_ARENA
    states, first = episodes.state_of_decision, episodes.first_decisions
    values, next_values = episodes.values[states], episodes.values[states + 1]
    next_values[first + episodes.lengths - 1] *= cut_short

    advantages = episodes.rewards + settings.gamma * next_values - values
    for step in reversed(range(episodes.lengths.max() - 1)):
        rows = first[episodes.lengths > step + 1] + step
        advantages[rows] += settings.gamma * settings.gae_lambda * advantages[rows + 1]
    return advantages, advantages + values


def without_bootstrap(episodes: Episodes) -> Episodes:
    """The episodes with every last observation worth nothing, however they ended."""
    values = episodes.values.copy()
    values[(episodes.lengths + 1).cumsum() - 1] = 0
    return episodes._replace(values=values)
