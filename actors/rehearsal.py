"""Try a user's drive on a few made-up decisions, so that its mistakes show before a run exists."""

import numpy as np
import torch

from flywill.agent.snapshot import SIZES
from flywill.drives.base import Drive
from flywill.drives.registry import DriveSettings
from flywill.drives.skills import Skills
from flywill.drives.transitions import Transitions

_LENGTHS = 1, 4, 6
_SOME = slice(0, None, 2)


def rehearse(settings: DriveSettings) -> Skills:
    """Raises on a mistake, and otherwise returns the drive's skills."""
    drive = settings.build_drive(SIZES)
    if type(drive.skills) is not Skills:
        raise TypeError("self.skills must be a plain Skills(...), which a run can store")
    steps = _made_up_steps(drive)
    with torch.no_grad():
        before = {name: tensor.clone() for name, tensor in drive.state_dict().items()}
        _check_shape("reward", drive.reward(steps), (len(steps),))
        if changed := [n for n, now in drive.state_dict().items() if not now.equal(before[n])]:
            raise ValueError(f"reward changed {changed[0]}, which only calibrate may do")
        drive.diagnostics(steps)
        drive.calibrate(steps)
    if any(parameter.requires_grad for parameter in drive.parameters()):
        loss = drive.train().loss(steps.take(steps.is_last if drive.trains_on_episodes else _SOME))
        _check_shape("loss", loss, ())
        loss.backward()
    return drive.skills


def _check_shape(method: str, result: object, shape: tuple[int, ...]) -> None:
    found = tuple(result.shape) if isinstance(result, torch.Tensor) else type(result).__name__
    if found != shape:
        raise TypeError(f"{method} must return a tensor of shape {shape} here, not {found}")


def _made_up_steps(drive: Drive) -> Transitions:
    lengths = torch.tensor(_LENGTHS)
    episode = torch.arange(len(lengths)).repeat_interleave(lengths)
    state_dim = SIZES.observations if drive.raw_observations else SIZES.features
    decision = torch.arange(len(episode))
    return Transitions(
        states=torch.rand(len(episode) + len(lengths), state_dim),
        state_row=decision + episode,
        step=torch.cat([torch.arange(length) for length in _LENGTHS]),
        length=lengths[episode],
        action=torch.eye(SIZES.actions)[decision % SIZES.actions],
        action_probabilities=torch.full((len(episode), SIZES.actions), 1 / SIZES.actions),
        skill=torch.from_numpy(drive.skills.draw(np.random.default_rng(0), len(lengths)))[episode],
        task_reward=torch.zeros(len(episode)),
    )
