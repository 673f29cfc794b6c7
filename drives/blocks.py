"""Networks that several drives share."""

import copy
import math
from collections.abc import Callable
from itertools import chain, pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.backends import mkldnn
from torch.nn.functional import cross_entropy, linear, normalize

Members = Annotated[int, Field(ge=2, le=128)]
"""Of an ensemble."""
Momentum = Annotated[float, Field(gt=0, lt=1)]
"""The share of a slow copy that stays at each drive step."""

_LARGE_PRODUCT = 2**23


def affine(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """torch's `linear`, by the fastest route."""
    scoring_on_cpu = rows.is_cpu and not torch.is_grad_enabled() and mkldnn.is_available()
    large = rows.numel() * len(weight) >= _LARGE_PRODUCT
    if scoring_on_cpu and large and rows.dtype == torch.float32:
        # On AMD's cores oneDNN multiplies twice as fast as torch's default, MKL.
        return linear(rows.to_mkldnn(), weight.contiguous(), bias).to_dense()
    return linear(rows, weight, bias)


class Linear(nn.Linear):
    """With Xavier-uniform weights and zero biases."""

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, rows: Tensor) -> Tensor:
        return affine(rows, self.weight, self.bias)


def mlp(*widths: int, activation: Callable[..., nn.Module] = nn.ReLU) -> nn.Sequential:
    """With a linear output."""
    pairs = ((Linear(*pair), activation(inplace=True)) for pair in pairwise(widths))
    return nn.Sequential(*list(chain(*pairs))[:-1])


def joined(*vectors: Tensor) -> Tensor:
    return torch.cat(vectors, -1)


def mse(prediction: Tensor, target: Tensor) -> Tensor:
    """Per row: the mean over coordinates."""
    return (prediction - target).square().mean(-1)


def disagreement(predictions: Tensor) -> Tensor:
    """Per row: the variance across a leading axis of members, averaged over coordinates."""
    return mse(predictions, predictions.mean(0)).mean(0)


class UnitLength(nn.Module):
    """Scales each row to length 1."""

    def forward(self, rows: Tensor) -> Tensor:
        return normalize(rows, dim=-1, eps=1e-8)


def contrastive_loss(logits: Tensor) -> Tensor:
    """InfoNCE: each row's own column against all the others."""
    return cross_entropy(logits, torch.arange(len(logits), device=logits.device))


def gaussian_log_density(outputs: Tensor, target: Tensor) -> Tensor:
    """Of a diagonal Gaussian whose mean and log deviation are the two halves of `outputs`."""
    mean, log_deviation = outputs.chunk(2, -1)
    log_deviation = log_deviation.clamp(-5, 2)
    errors = (target - mean) * log_deviation.neg().exp()
    squares = torch.linalg.vecdot(errors, errors) + target.shape[-1] * math.log(2 * math.pi)
    return -squares / 2 - log_deviation.sum(-1)


class Distillation(nn.Module):
    """A predictor's mean squared error on a frozen random network."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.target = mlp(*widths).requires_grad_(False)
        self.predictor = mlp(*widths)

    def forward(self, features: Tensor) -> Tensor:
        return mse(self.predictor(features), self.target(features))


class SlowCopy(nn.Module):
    """Starts equal to a network, and moves part of the way to it after every drive step."""

    def __init__(self, network: nn.Module, momentum: float) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).requires_grad_(False)
        self._leading_parameters, self._momentum = network.parameters, momentum

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(*inputs)

    @torch.no_grad()
    def follow(self) -> None:
        for slow, leading in zip(self.parameters(), self._leading_parameters(), strict=True):
            slow.lerp_(leading, 1 - self._momentum)


class Ensemble(nn.ModuleList):
    """Independent networks. Outputs have a leading axis of members."""

    def forward(self, rows: Tensor) -> Tensor:
        """`rows` are the same for all members, or have a leading axis of them."""
        each = rows.expand(len(self), -1, -1)
        return torch.stack([member(own) for member, own in zip(self, each, strict=True)])

    def resample(self, *columns: Tensor) -> list[Tensor]:
        """For each member, its own draw of the rows, with replacement."""
        count = len(columns[0])
        rows = torch.randint(count, (len(self), count))
        return [column[rows] for column in columns]
