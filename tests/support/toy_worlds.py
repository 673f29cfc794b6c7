"""Synthetic worlds without physics, and a training loop without Ray."""

import numpy as np

from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.learners.learner import Learner
from flywill.learners.settings import LearnerSettings
from flywill.worlds.interface import Ending, Observation, Outcome


class NoiseWorld:
    """Random senses; episodes of 1 to 12 decisions that end in every way."""

    def reset(self, rng):
        self.rng, self.left = rng, rng.integers(1, 13)
        return self.observe()

    def step(self, primitive):
        self.left -= 1
        ending = None if self.left else Ending(self.rng.integers(len(Ending)))
        return Outcome(self.observe(), self.rng.normal(), ending)

    def observe(self):
        return Observation(
            self.rng.integers(256, size=(2, 623), dtype=np.uint8),
            self.rng.random(2, np.float32),
            self.rng.normal(3, 5, 100).astype(np.float32),
        )


class CueWorld:
    """A cue shows at the start alone. The third action pays if it names the cue."""

    def reset(self, rng):
        self.cue, self.decisions = rng.integers(2), 0
        return self.observe(2 * self.cue - 1)

    def step(self, primitive):
        self.decisions += 1
        if self.decisions < 3:
            return Outcome(self.observe(0), 0.0, None)
        return Outcome(self.observe(0), float(primitive == self.cue), Ending.REACHED_SOURCE)

    def observe(self, cue):
        joints = np.zeros(100, np.float32)
        joints[:10] = cue
        return Observation(np.zeros((2, 623), np.uint8), np.zeros(2, np.float32), joints)


class Trainer:
    def __init__(self, drive, world=NoiseWorld, episodes=8, device="cpu", options=None, **settings):
        settings = LearnerSettings.parse(
            {"drive": drive, "drive_options": options or {}} | settings
        )
        self.episodes = episodes
        self.learner = Learner(settings, 0, device)
        self.actor = RolloutActor(settings, 0, world)
        self.learner.warm_up(self.play(0))

    def play(self, rollout, episodes=None):
        return self.actor.play(
            self.learner.snapshot(), Unit(rollout, episodes or range(self.episodes))
        )

    def train(self, rollout):
        return self.learner.update(self.play(rollout), rollout)
