"""Actions as the input of a Gaussian channel, for the empowerment drives (Zhao et al. 2021)."""

import torch
from torch import Tensor, nn

from flywill.drives.base import Sizes
from flywill.drives.blocks import mlp, mse
from flywill.drives.transitions import Transitions

_LATENT_DIM = 64


class GaussianChannel(nn.Module):
    """E(s') = b(x) + G(x) a + noise, where x = E(s) is kept informative by a decoder."""

    def __init__(self, sizes: Sizes, *widths: int) -> None:
        super().__init__()
        self.encoder = mlp(sizes.features, *widths, _LATENT_DIM)
        self.decoder = mlp(_LATENT_DIM, *widths, sizes.features)
        self.drift = mlp(_LATENT_DIM, *widths, _LATENT_DIM)
        self.effects = mlp(_LATENT_DIM, *widths, _LATENT_DIM * sizes.actions)
        self.log_variance = nn.Parameter(torch.zeros(_LATENT_DIM))

    def forward(self, features: Tensor) -> Tensor:
        """M = Gᵀ diag(1 / variance) G, whose eigenvalues are the channel's gains."""
        deviation = (self._clipped_log_variance() / 2).exp()
        whitened = (self._centred_effects(self.encoder(features)) / deviation[:, None]).double()
        return whitened.mT @ whitened

    def loss(self, steps: Transitions) -> Tensor:
        before, after = steps.before_and_after(self.encoder)
        effect = (self._centred_effects(before) * steps.action[:, None]).sum(-1)
        errors, log_variance = after - self.drift(before) - effect, self._clipped_log_variance()
        surprise = (errors.square() / log_variance.exp() + log_variance).mean() / 2
        return surprise + mse(self.decoder(before), steps.features).mean()

    def _centred_effects(self, latent: Tensor) -> Tensor:
        """G. What all actions do alike is drift, and must not count as control."""
        effects = self.effects(latent).unflatten(-1, (_LATENT_DIM, -1))
        return effects - effects.mean(-1, keepdim=True)

    def _clipped_log_variance(self) -> Tensor:
        return self.log_variance.clamp(-10, 2)


def capacity(gain_matrix: Tensor) -> Tensor:
    """In nats, at unit power, by water-filling."""
    gains = torch.linalg.eigvalsh(gain_matrix).flip(-1).clamp(min=1e-8)
    modes = torch.arange(1, gains.shape[-1] + 1, device=gains.device)
    # The level over the best k modes falls with k until a mode stays dry, and then rises.
    level = ((1 + gains.reciprocal().cumsum(-1)) / modes).amin(-1, keepdim=True)
    return (level * gains).clamp(min=1).log().sum(-1) / 2
