"""The rollout actor. It keeps nothing from one unit to the next but its simulators."""

from collections.abc import Callable

import numpy as np
import torch

from flywill.actors.units import Unit
from flywill.agent.agent import Agent, Snapshot, load
from flywill.agent.episodes import Episodes
from flywill.agent.policy import sample_primitive
from flywill.agent.seeds import Stream, generator, seed_torch
from flywill.drives.registry import DriveSettings
from flywill.drives.skills import Skills
from flywill.errors import FlywillError
from flywill.worlds.interface import Ending, World


class _Episode:
    """An episode in play. All its randomness comes from its own generator."""

    def __init__(self, world: World, skills: Skills, rng: np.random.Generator) -> None:
        self._world, self._rng = world, rng
        self.observations = [world.reset(rng)]
        self.skill = skills.draw(rng)
        self.features: list[torch.Tensor] = []
        self._ending: Ending | None = None
        self._values: list[float] = []
        self._decisions: list[tuple[np.ndarray, int, float]] = []

    def advance(self, features: torch.Tensor, logits: np.ndarray, value: float) -> bool:
        """Note the present state, and act unless it is the last. True if there is another."""
        self.features.append(features)
        self._values.append(value)
        if self._ending is not None:
            return False
        action = sample_primitive(logits, self._rng)
        observation, task_reward, self._ending = self._world.step(action)
        self.observations.append(observation)
        self._decisions.append((logits, action, task_reward))
        return True

    def unscored(self) -> Episodes:
        logits, actions, task_rewards = zip(*self._decisions, strict=True)
        ommatidia, odor, proprioception = map(np.array, zip(*self.observations, strict=True))
        return Episodes(
            lengths=np.array([len(actions)]),
            endings=np.array([self._ending], np.uint8),
            skills=self.skill[None],
            ommatidia=ommatidia,
            odor=odor,
            proprioception=proprioception,
            values=np.array(self._values, np.float32),
            logits=np.array(logits),
            actions=np.array(actions, np.uint8),
            task_rewards=np.array(task_rewards, np.float32),
            rewards=np.zeros(len(actions), np.float32),
        )


class RolloutActor:
    def __init__(self, settings: DriveSettings, seed: int, make_world: Callable[[], World]) -> None:
        self.agent = Agent(settings)
        self._seed = seed
        self._make_world = make_world
        self._worlds: list[World] = []

    @torch.no_grad()
    def play(self, snapshot: Snapshot, unit: Unit) -> Episodes:
        drive = load(self.agent, snapshot).drive
        while len(self._worlds) < len(unit.episodes):
            self._worlds.append(self._make_world())
        episodes = [
            _Episode(world, drive.skills, generator(self._seed, Stream.EPISODE, unit.rollout, i))
            for world, i in zip(self._worlds, unit.episodes, strict=False)
        ]
        self._play_together(episodes)

        played = Episodes.join([episode.unscored() for episode in episodes])
        features = torch.stack([row for episode in episodes for row in episode.features])
        seed_torch(self._seed, Stream.REWARD, unit.rollout, unit.episodes.start)
        rewards = drive.score(self.agent.transitions(played, features)).numpy()
        if not np.isfinite(rewards).all():
            raise FlywillError(
                "the drive gave a reward that is not finite: "
                "start a new run with a lower drive_update.learning_rate"
            )
        return played._replace(rewards=rewards)

    def _play_together(self, live: list[_Episode]) -> None:
        """Step all episodes in turn, so that one pass of the network serves them all."""
        policy = self.agent.policy
        memory = policy.blank_memory(len(live))
        while live:
            senses = zip(*(episode.observations[-1] for episode in live), strict=True)
            features = policy.encoder(*(torch.from_numpy(np.array(sense)) for sense in senses))
            skills = torch.from_numpy(np.array([episode.skill for episode in live]))
            activity, memory = policy.step(features, skills, memory)
            logits, values = activity.logits.numpy(), activity.value.tolist()
            going = [i for i, e in enumerate(live) if e.advance(features[i], logits[i], values[i])]
            live, memory = [live[i] for i in going], memory[:, :, going]
