"""Train one network on some batches. All state goes in and out, so a lost task is repeated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.lr_scheduler import ReduceLROnPlateau

from flywill.drives.blocks import mse
from flywill.drives.physion import DPINet
from flywill.drives.physion.graph import NODE_INPUTS, POSITION_OFFSET
from flywill.errors import FlywillError
from flywill.learners.moments import moments_of, restore_moments
from flywill.learners.physion.batches import Batch
from flywill.learners.physion.settings import CHECKPOINTS, WorldModelSettings
from flywill.storage.bundle import Arrays
from flywill.storage.model_folder import NETWORKS, TARGET, WORLD_MODELS

_PATIENCE_STEPS = 3 * 14_000  # three of the reference's epochs


class State(NamedTuple):
    weights: Arrays
    moments: Arrays
    """Adam's."""


def initial_weights(settings: WorldModelSettings, network: str) -> Arrays:
    key = np.random.SeedSequence([settings.seed, (*NETWORKS, TARGET).index(network)])
    with torch.random.fork_rng([]):
        torch.manual_seed(int(key.generate_state(1)[0]))
        model = DPINet(settings.width, embeds=network not in WORLD_MODELS)
    gains = _gains(settings, model, network)
    weights = {name: gains[name] * tensor.numpy() for name, tensor in model.state_dict().items()}
    for name, array in weights.items():
        if name.endswith(".model.0.weight") and network in WORLD_MODELS:
            for first in range(0, array.shape[1] - 1, NODE_INPUTS):  # an edge has two nodes
                array[:, first:][:, POSITION_OFFSET] *= settings.offset_gain
    return weights


def learning_rate(settings: WorldModelSettings, validation_losses: Sequence[float]) -> float:
    """For the steps after the checkpoints that had these losses, the untrained one aside."""
    if settings.schedule == "linear":
        return settings.learning_rate * (1 - len(validation_losses) / CHECKPOINTS)
    optimizer = torch.optim.SGD([torch.zeros(1)], settings.learning_rate)
    patience = _PATIENCE_STEPS * CHECKPOINTS // settings.steps
    schedule = ReduceLROnPlateau(optimizer, factor=0.8, patience=patience)
    for loss in validation_losses:
        schedule.step(loss)
    return optimizer.param_groups[0]["lr"]


class Trainee:
    def __init__(
        self,
        settings: WorldModelSettings,
        network: str,
        target: Arrays | None,
        device: str,
        weights: Arrays,
    ) -> None:
        """`target` is given for RND's predictor alone."""
        self._settings, self._network, self._device = settings, network, device
        self._model = DPINet.from_weights(weights, embeds=bool(target)).to(self._device)
        self._target = DPINet.from_weights(target, embeds=True).to(self._device) if target else None

    def train(
        self, moments: Arrays, rate: float, batches: list[Batch]
    ) -> tuple[State, list[float]]:
        """The new state, and each batch's loss."""
        parameters = dict(self._model.named_parameters())
        gains = _gains(self._settings, self._model, self._network)
        groups = [
            {"params": [parameters[n] for n in gains if gains[n] == gain], "lr": rate * gain}
            for gain in set(gains.values())
        ]
        optimizer, losses = torch.optim.Adam(groups, fused=True), []
        restore_moments(optimizer, self._model, moments)
        for batch in batches:
            optimizer.zero_grad()
            loss = self._losses(batch).mean()
            loss.backward()
            if most := self._settings.max_gradient_norm:
                torch.nn.utils.clip_grad_norm_(parameters.values(), most, foreach=True)
            optimizer.step()
            losses.append(loss.detach())
        if not all(parameter.isfinite().all() for parameter in parameters.values()):
            raise FlywillError(
                "training left weights that are not finite: "
                "train another --model with a lower --learning-rate"
            )
        weights = {name: parameter.numpy(force=True) for name, parameter in parameters.items()}
        return State(weights, moments_of(optimizer, self._model)), torch.stack(losses).tolist()

    @torch.no_grad()
    def validate(self, batches: list[Batch]) -> float:
        return torch.cat([self._losses(batch) for batch in batches]).mean().item()

    def _losses(self, batch: Batch) -> Tensor:
        """One per scene, so that large scenes count no more than small ones."""
        graph, targets, scenes = batch.on(self._device)
        if self._target:
            with torch.no_grad():
                targets = self._target(graph)
        errors, sizes = mse(self._model(graph), targets), scenes.bincount()
        means = errors.new_zeros(len(sizes)).index_add(0, scenes, errors) / sizes
        return means.sqrt() if self._target else means


def _gains(settings: WorldModelSettings, model: DPINet, network: str) -> dict[str, float]:
    gain = settings.rigid_output_gain if network in WORLD_MODELS else 1
    return {
        name: gain if name.startswith("rigid_particle_predictor.linear_2") else 1
        for name in model.state_dict()
    }
