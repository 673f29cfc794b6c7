"""A frozen policy that steers a single fly."""

import numpy as np
import torch

from flywill.agent.policy import Activity, sample_primitive
from flywill.agent.snapshot import Agent
from flywill.drives.registry import DriveSettings
from flywill.drives.skills import Skills
from flywill.errors import FlywillError
from flywill.storage.run import Checkpoint
from flywill.worlds.interface import Observation


def load_agent(checkpoint: Checkpoint) -> Agent:
    settings = {name: checkpoint.settings[name] for name in DriveSettings.model_fields}
    return Agent(DriveSettings.parse(settings)).load(checkpoint.snapshot)


def check_skill(skills: Skills, number: int) -> None:
    if not skills.count:
        raise FlywillError("this run's drive has no skills to choose from: leave that option out")
    if number >= skills.count:
        raise FlywillError(f"there is no skill {number}: choose from 0 to {skills.count - 1}")


class Pilot:
    """It samples its actions, and keeps its skill and memory for as long as it lives."""

    def __init__(self, agent: Agent, skill_number: int | None, rng: np.random.Generator) -> None:
        skills = agent.drive.skills
        self.skill = skills.draw(rng) if skill_number is None else skills.numbered(skill_number)
        self.skill_number = int(self.skill.argmax()) if skills.count else None
        self._policy, self._rng = agent.policy, rng
        self._memory = agent.policy.blank_memory(1)
        self._seen: np.ndarray | None = None

    @torch.inference_mode()
    def decide(self, observation: Observation) -> tuple[int, Activity]:
        encoder = self._policy.encoder
        ommatidia, odor, joints = (torch.from_numpy(sense[None]) for sense in observation)
        # Vision is most of the network's work, and on the ball it never changes.
        if self._seen is None or not np.array_equal(observation.ommatidia, self._seen):
            self._seen, self._eye_codes = observation.ommatidia, encoder.see(ommatidia)
        activity, self._memory = self._policy.step(
            encoder.join(self._eye_codes, odor, joints),
            torch.from_numpy(self.skill[None]),
            self._memory,
        )
        return sample_primitive(activity.logits[0].numpy(), self._rng), activity
