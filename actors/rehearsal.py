"""Try a user's drive on a few made-up decisions, so that its mistakes show before a run exists."""

import numpy as np
import torch
from torch import Tensor

from flywill.agent.agent import SIZES
from flywill.drives.base import Drive
from flywill.drives.registry import DriveSettings
from flywill.drives.skills import Skills
from flywill.drives.transitions import Transitions

_LENGTHS = 1, 4, 6


@torch.random.fork_rng(devices=[])
def rehearse(settings: DriveSettings) -> Skills:
    """Raises on a mistake, and otherwise returns the drive's skills."""
    drive = settings.build_drive(SIZES)
    if type(drive.skills) is not Skills:
        raise TypeError("self.skills must be a plain Skills(...), which a run can store")
    steps = _made_up_steps(drive)
    with torch.no_grad():
        _check_shape("reward", drive.reward(steps), (len(steps),))
        if not all(isinstance(values, Tensor) for values in drive.diagnostics(steps).values()):
            raise TypeError("diagnostics must return tensors by name")
        if drive.memory:
            rows, slots = drive.admit(steps)
            states = torch.rand(len(drive.memory.keys), steps.states.shape[1])
            drive.memory.store(slots, torch.rand(len(rows), SIZES.observations), lambda _: states)
        drive.calibrate(steps)
    _check_that_snapshots_suffice(drive, settings.build_drive(SIZES), steps)

    if any(parameter.requires_grad for parameter in drive.parameters()):
        batch = steps.take(steps.is_last if drive.trains_on_episodes else slice(0, None, 2))
        _check_shape("loss", loss := drive.train().loss(batch), ())
        loss.backward()
    elif type(drive).loss is not Drive.loss:
        raise TypeError("loss has nothing to train: keep networks in attributes or a ModuleList")
    return drive.skills


def _check_that_snapshots_suffice(drive: Drive, on_actor: Drive, steps: Transitions) -> None:
    """Another copy, given the state, must pay the same, and do so every time."""
    on_actor.load_state_dict(drive.state_dict())
    rewards = []
    for scorer in (drive, on_actor, on_actor):
        torch.manual_seed(0)
        rewards.append(scorer.score(steps))
    if not rewards[0].isfinite().all():
        raise ValueError("reward is not finite on features between 0 and 1")
    if not all(other.allclose(rewards[0]) for other in rewards):
        raise ValueError(
            "actors would not agree on the reward: keep all state in parameters and buffers, "
            "leave it unchanged in reward, and draw random numbers from torch"
        )
    for name, tensor in on_actor.state_dict().items():
        if not tensor.equal(drive.state_dict()[name]):
            raise ValueError(f"reward changed {name}, which only calibrate may do")


def _check_shape(method: str, result: object, shape: tuple[int, ...]) -> None:
    found = tuple(result.shape) if isinstance(result, Tensor) else type(result).__name__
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
