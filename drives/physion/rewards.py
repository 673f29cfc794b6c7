"""The reward functions that need a world model, at every step of a stimulus.

adversarial   the mean squared error of the k-th velocity that a rollout predicts
disagreement  the variance of that velocity across the models, averaged
progress      the adversarial reward of an earlier checkpoint, less this one's
rnd           the root mean squared error of a predictor on a random DPINet's embedding
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from flywill.drives.blocks import disagreement, mse
from flywill.drives.physion.dpinet import DPINet
from flywill.drives.physion.graph import Graph
from flywill.drives.physion.motion import Motion
from flywill.errors import FlywillError

STEP_S = 0.03
HORIZONS = 1, 2, 3, 4
_PARTICLES_IN_A_PASS = 24_000
_MOVING_M_S = 0.01


class Reward(NamedTuple):
    """Which reward function. Checkpoints and δ are in per cent of the training."""

    name: str
    checkpoint: int | None = None
    k: int | None = None
    delta: int | None = None

    def __str__(self) -> str:
        """As in `progress_at10_k1_delta5`."""
        parts = zip(("at", "k", "delta"), self[1:], strict=True)
        return self.name + "".join(f"_{label}{n}" for label, n in parts if n is not None)


class Judges(NamedTuple):
    """The networks that score, by checkpoint."""

    world_models: Mapping[int, Sequence[DPINet]]
    """The first gives the errors. Checkpoints that only progress looks back to have no other."""
    predictors: Mapping[int, DPINet]
    target: DPINet | None
    progress: Sequence[tuple[int, int]]
    """Pairs of a checkpoint and a δ."""


@torch.no_grad()
def rewards(motion: Motion, judges: Judges) -> dict[Reward, np.ndarray]:
    """Per step, for as many steps as have a true outcome k steps later.

    `moving_error` is not a reward: it is the summed squared error on moving objects, one step
    ahead. Without a checkpoint, it is that of assuming a constant velocity.
    """
    steps, particles, _ = motion.positions_m.shape
    pieces: dict[Reward, list[Tensor]] = defaultdict(list)
    together = max(1, _PARTICLES_IN_A_PASS // particles)
    for start in range(0, steps - 1, together):
        ahead = motion.between(start, start + together + HORIZONS[-1])
        for reward, values in _rewards(ahead, min(together, steps - 1 - start), judges):
            pieces[reward].append(values)
    found = {reward: torch.cat(values).double().numpy() for reward, values in pieces.items()}
    for checkpoint, delta in judges.progress:
        for k in HORIZONS:
            before, now = (Reward("adversarial", at, k) for at in (checkpoint - delta, checkpoint))
            found[Reward("progress", checkpoint, k, delta)] = found[before] - found[now]
    return found


def moving_particles(motion: Motion) -> np.ndarray:
    """(step, particle): those of objects that move at this step or the next."""
    speeds_m_s = np.linalg.norm(motion.velocities_m_s, axis=-1)
    moves = np.maximum.reduceat(speeds_m_s, motion.first_particles, axis=1) > _MOVING_M_S
    return (moves[:-1] | moves[1:])[:, motion.object_index]


def _rewards(motion: Motion, steps: int, judges: Judges) -> Iterator[tuple[Reward, Tensor]]:
    """For the first `steps` of `motion`."""
    start, truth = motion.between(0, steps), torch.tensor(motion.velocities_m_s)
    graph, rows = start.graph()
    moving = torch.from_numpy(moving_particles(motion.between(0, steps + 1)))
    yield Reward("moving_error"), (mse(truth[:steps], truth[1 : steps + 1]) * moving).sum(1)

    for checkpoint, models in judges.world_models.items():
        rollouts = [_rollout(model, start, graph, rows, len(truth)) for model in models]
        for k, predictions in zip(HORIZONS, zip(*rollouts, strict=True), strict=False):
            errors = mse(predictions[0], truth[k : k + steps])
            yield Reward("adversarial", checkpoint, k), errors.mean(1)
            if k == 1:
                yield Reward("moving_error", checkpoint), (errors * moving).sum(1)
            if len(models) > 1:
                spread = disagreement(torch.stack(predictions))
                yield Reward("disagreement", checkpoint, k), spread.mean(1)

    if judges.target:
        embeddings = _run(judges.target, graph)
        for checkpoint, predictor in judges.predictors.items():
            errors = mse(_run(predictor, graph), embeddings)
            yield Reward("rnd", checkpoint), errors[rows].mean(1).sqrt()


def _rollout(
    model: DPINet, state: Motion, graph: Graph, rows: Tensor, known_steps: int
) -> Iterator[Tensor]:
    """The velocities predicted 1, 2, ... steps ahead, from the starts whose outcome is known."""
    for k in HORIZONS[: known_steps - 1]:
        if k > 1:
            state = state.between(0, known_steps - k)
            graph, rows = state.graph()
        velocities_m_s = _run(model, graph)[rows].numpy()
        yield torch.from_numpy(velocities_m_s)
        state = Motion(state.positions_m + STEP_S * velocities_m_s, velocities_m_s, *state[2:])


def _run(model: DPINet, graph: Graph) -> Tensor:
    outputs = model(graph.to(next(model.parameters()).device)).cpu()
    if not outputs.isfinite().all():
        raise FlywillError("the world model's prediction is not finite: score with other weights")
    return outputs
