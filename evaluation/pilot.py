"""A frozen policy that steers a single fly. It needs no code from a user's drive."""

from typing import NamedTuple

import numpy as np
import torch

from flywill.agent.agent import load, outline
from flywill.agent.policy import Activity, Policy, sample_primitive
from flywill.drives.registry import DriveSettings
from flywill.drives.skills import Skills
from flywill.errors import FlywillError
from flywill.storage.run import Checkpoint
from flywill.worlds.interface import Observation


class Trained(NamedTuple):
    policy: Policy
    skills: Skills


class PilotState(NamedTuple):
    skill: np.ndarray
    decisions: int
    memory: np.ndarray


def load_trained(checkpoint: Checkpoint) -> Trained:
    if checkpoint.own_skills is None:
        settings = {name: checkpoint.settings[name] for name in DriveSettings.model_fields}
        skills = outline(DriveSettings.parse(settings)).skills
    else:
        skills = Skills.parse(checkpoint.own_skills)
    weights = {
        name.removeprefix("policy."): x for name, x in checkpoint.policy_alone().snapshot.items()
    }
    return Trained(load(Policy(skills.dim), weights), skills)


def check_skill(skills: Skills, number: int) -> None:
    if not skills.count:
        raise FlywillError("this run's drive has no numbered skills: leave that option out")
    if number >= skills.count:
        raise FlywillError(f"there is no skill {number}: choose from 0 to {skills.count - 1}")


class Pilot:
    """It keeps its memory for life. Unless given a skill, it draws them on the drive's schedule."""

    def __init__(
        self, trained: Trained, skill_number: int | None, rng: np.random.Generator
    ) -> None:
        (self._policy, self._skills), self._rng = trained, rng
        if skill_number is None:
            self.skill, self._horizon = self._skills.draw(rng), self._skills.horizon
        else:
            self.skill, self._horizon = self._skills.numbered(skill_number), 0
        self._decisions = 0
        self._memory = self._policy.blank_memory(1)
        self._seen: np.ndarray | None = None

    @property
    def skill_number(self) -> int | None:
        """That of the latest decision."""
        return int(self.skill.argmax()) if self._skills.count else None

    def save(self) -> PilotState:
        return PilotState(self.skill, self._decisions, self._memory.numpy())

    def restore(self, state: PilotState) -> None:
        self.skill, self._decisions, self._memory = *state[:2], torch.tensor(state.memory)

    @torch.inference_mode()
    def decide(self, observation: Observation) -> tuple[int, Activity]:
        """A sampled action, and the activity behind it."""
        if self._horizon and self._decisions and not self._decisions % self._horizon:
            self.skill = self._skills.draw(self._rng)
        self._decisions += 1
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
