"""Synthetic transitions, and drives that train on them without a policy."""

import torch

from flywill.drives.base import Sizes
from flywill.drives.registry import DriveSettings
from flywill.drives.transitions import Transitions
from flywill.learners.drive_updates import descend, drive_optimizer

ACTIONS = 7


def built(name, features, **options):
    torch.manual_seed(0)
    settings = DriveSettings(drive=name, drive_options=options)
    return settings.build_drive(Sizes(features, ACTIONS, features))


def train(drive, draw, steps, rate=3e-3):
    """On fresh batches. The last third goes at a tenth of the rate, to settle."""
    optimizer = drive_optimizer(drive, rate)
    descend(drive, optimizer, (draw() for _ in range(steps - steps // 3)))
    optimizer.param_groups[0]["lr"] /= 10
    descend(drive, optimizer, (draw() for _ in range(steps // 3)))
    return drive


def episodes(paths, action=None, skill=None, probabilities=None):
    """`paths` are (episode, state, feature); `skill` has a row an episode, the rest a decision."""
    count, length = len(paths), paths.shape[1] - 1
    rows = torch.arange(count * length)
    probabilities = torch.ones(ACTIONS) / ACTIONS if probabilities is None else probabilities
    return Transitions(
        states=paths.flatten(0, 1).float(),
        state_row=rows + rows // length,
        step=rows % length,
        length=torch.full_like(rows, length),
        action=one_hot(len(rows), ACTIONS) if action is None else action,
        action_probabilities=probabilities.expand(len(rows), -1),
        skill=torch.zeros(len(rows), 0) if skill is None else skill[rows // length],
        task_reward=torch.zeros(len(rows)),
    )


def moves(before, after, **columns):
    """Episodes of one decision."""
    return episodes(torch.stack([before, after], 1), **columns)


def reaching(states, **columns):
    return moves(torch.zeros_like(states), states, **columns)


def one_hot(rows, width, among=None):
    return torch.eye(width)[torch.randint(among or width, (rows,))]


def always(network, output):
    """Make an MLP ignore its input."""
    network[-1].weight.data.zero_()
    network[-1].bias.data[:] = output


def remember(memory, states):
    """Fill a memory's first slots, and take the states themselves as keys."""
    memory.embed = lambda features: features
    memory.keys = torch.zeros_like(memory.observations)
    memory.store(torch.arange(len(states)), states, lambda observations: observations)
