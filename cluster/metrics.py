"""What is logged about a rollout."""

import numpy as np

from flywill.agent.episodes import Episodes
from flywill.storage.run import Metrics
from flywill.worlds.interface import Ending, Primitive


def episode_metrics(episodes: Episodes) -> Metrics:
    count = len(episodes.lengths)
    endings = np.bincount(episodes.endings, minlength=len(Ending))
    shares = np.bincount(episodes.actions, minlength=len(Primitive)) / episodes.decisions
    return {
        "reward/mean": float(episodes.rewards.mean()),
        "reward/std": float(episodes.rewards.std()),
        "episode/decisions": episodes.decisions / count,
        "episode/task_return": float(episodes.task_rewards.sum()) / count,
        **{f"endings/{ending.name.lower()}": int(endings[ending]) for ending in Ending},
        **{f"actions/{action.name.lower()}": float(shares[action]) for action in Primitive},
    }


def summary(row: Metrics) -> str:
    """One line for the log."""
    endings = ", ".join(
        f"{count} {name.removeprefix('endings/')}"
        for name, count in row.items()
        if name.startswith("endings/") and count
    )
    drive = "".join(
        f", {name.removeprefix('drive/')} {value:.3g}"
        for name, value in row.items()
        if name.startswith("drive/")
    )
    return f"rollout {row['rollout']}: reward {row['reward/mean']:.3g}{drive}; endings: {endings}"
