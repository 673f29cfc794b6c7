"""Adam's moments as named arrays, which is how they travel and are stored."""

import torch
from torch import nn

from flywill.agent.agent import to_array
from flywill.storage.bundle import Arrays


def moments_of(optimizer: torch.optim.Adam, module: nn.Module) -> Arrays:
    """Keyed PARAMETER/MOMENT, by the parameters' names in `module`."""
    return {
        f"{name}/{key}": to_array(value)
        for name, parameter in module.named_parameters()
        for key, value in optimizer.state.get(parameter, {}).items()
    }


def restore_moments(optimizer: torch.optim.Adam, module: nn.Module, moments: Arrays) -> None:
    """Those of other optimisers' parameters are passed over."""
    own = {parameter for group in optimizer.param_groups for parameter in group["params"]}
    for label, array in moments.items():
        name, key = label.split("/")
        if (parameter := module.get_parameter(name)) in own:
            optimizer.state[parameter][key] = torch.tensor(array, device=parameter.device)
