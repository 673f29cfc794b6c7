"""Networks that several drives share."""

from itertools import pairwise

from torch import nn


def mlp(*widths: int) -> nn.Sequential:
    """ReLU between layers and a linear output; Xavier-uniform weights and zero biases."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        linear = nn.Linear(inputs, outputs)
        nn.init.xavier_uniform_(linear.weight)
        nn.init.zeros_(linear.bias)
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers[:-1])
