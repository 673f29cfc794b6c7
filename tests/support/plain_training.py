"""Rollouts played one unit after another and without Ray, for real runs to be held to."""

import torch

from flywill.actors.actor import RolloutActor
from flywill.agent.episodes import Episodes
from flywill.worlds.arena import Arena


def play_plainly(settings, snapshot, rollout, physics):
    world = settings.model_copy(update={"physics": physics})
    actor = RolloutActor(settings, settings.seed, lambda: Arena(world))
    torch.set_num_threads(1)  # as in an actor's process: threads change the rounding
    units = [actor.play(snapshot, unit) for unit in settings.rollout.units(rollout)]
    torch.set_num_threads(settings.learner.threads)
    return Episodes.join(units)
