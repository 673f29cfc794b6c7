import numpy as np
import pytest
from support.toy_worlds import NoiseWorld

from flywill.agent.agent import Agent
from flywill.drives.registry import DriveSettings
from flywill.evaluation.pilot import Pilot, load_trained
from flywill.storage.run import Checkpoint


def skill_changes(drive, number=None):
    """The decisions, of 201, at which the network's skill input differs from the one before."""
    settings, rng = DriveSettings(drive=drive), np.random.default_rng(1)
    checkpoint = Checkpoint(0, 0, settings.model_dump(), Agent(settings).snapshot(), {}, {})
    pilot, observation = Pilot(load_trained(checkpoint), number, rng), NoiseWorld().reset(rng)
    skills = [pilot.decide(observation)[1].input_embedding[0, 310:] for _ in range(201)]
    return (1 + np.flatnonzero(np.diff(skills, axis=0).any(1))).tolist()


@pytest.mark.parametrize(
    ("drive", "changes"),
    [
        ("icm", []),
        ("diayn", []),
        ("csf", []),
        ("vic", [50, 100, 150, 200]),
        ("valor", [50, 100, 150, 200]),
        ("dads", [100, 200]),
        ("rdads", [100, 200]),
    ],
)
def test_skills_change_on_the_published_schedule(drive, changes):
    assert skill_changes(drive) == changes


def test_a_chosen_skill_is_held():
    assert skill_changes("vic", 3) == []
