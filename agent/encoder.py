"""From raw senses to the 310 features that both the policy and the drives read."""

import math

import torch
from torch import Tensor, nn

from flywill.drives.scales import RunningMoments
from flywill.worlds.interface import ODOR_DIM, PROPRIOCEPTION_DIM
from flywill.worlds.retina import retina

_EYE_CODE, _ODOR_CODE, _PROPRIOCEPTION_CODE = 64, 16, 64
FEATURE_DIM = 2 * _EYE_CODE + _ODOR_CODE + ODOR_DIM + _PROPRIOCEPTION_CODE + PROPRIOCEPTION_DIM
_ROWS_IN_CACHE = 200
"""A CPU convolves pieces of this size much faster than a whole minibatch."""


def orthogonal[Layer: (nn.Linear, nn.Conv2d)](layer: Layer, gain: float = math.sqrt(2)) -> Layer:
    assert layer.bias is not None
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _rectified(*layers: nn.Linear | nn.Conv2d) -> list[nn.Module]:
    return [part for layer in layers for part in (orthogonal(layer), nn.ReLU(inplace=True))]  # type: ignore[type-var]


class Standardiser(RunningMoments):
    def forward(self, raw: Tensor) -> Tensor:
        return ((raw - self.mean) / (self.variance + 1e-8).sqrt()).clamp(-10, 10).float()


class Encoder(nn.Module):
    image_sources: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            *_rectified(
                nn.Conv2d(2, 32, 5, stride=2, padding=2),
                nn.Conv2d(32, 64, 3, stride=2, padding=1),
                nn.Conv2d(64, 64, 3, stride=2, padding=1),
            ),
            nn.Flatten(),
            *_rectified(nn.Linear(64 * 4 * 4, _EYE_CODE)),
        )
        self.odor = nn.Sequential(*_rectified(nn.Linear(ODOR_DIM, 32), nn.Linear(32, _ODOR_CODE)))
        self.proprioception = nn.Sequential(
            *_rectified(nn.Linear(PROPRIOCEPTION_DIM, 128), nn.Linear(128, _PROPRIOCEPTION_CODE))
        )
        self.odor_statistics = Standardiser(ODOR_DIM)
        self.proprioception_statistics = Standardiser(PROPRIOCEPTION_DIM)
        # Channels last is the layout in which convolutions run fastest.
        sources = torch.tensor(retina().image_sources).permute(1, 2, 0).contiguous()
        self.register_buffer("image_sources", sources, persistent=False)

    def forward(self, ommatidia: Tensor, odor: Tensor, proprioception: Tensor) -> Tensor:
        return self.join(self.see(ommatidia), odor, proprioception)

    def see(self, ommatidia: Tensor) -> Tensor:
        """uint8 (row, eye, 623) to both eyes' codes, (row, 128)."""
        if ommatidia.is_cpu and len(ommatidia) > _ROWS_IN_CACHE:
            return torch.cat([self.see(rows) for rows in ommatidia.split(_ROWS_IN_CACHE)])
        readings = nn.functional.pad(ommatidia.flatten(0, 1), (0, 1)) / 255
        cells = readings.index_select(1, self.image_sources.flatten())
        images = cells.unflatten(1, self.image_sources.shape).permute(0, 3, 1, 2)
        return self.eye(images).reshape(len(ommatidia), -1)

    def join(self, eye_codes: Tensor, odor: Tensor, proprioception: Tensor) -> Tensor:
        odor = self.odor_statistics(odor)
        joints = self.proprioception_statistics(proprioception)
        return torch.cat([eye_codes, self.odor(odor), odor, self.proprioception(joints), joints], 1)

    def absorb(self, odor: Tensor, proprioception: Tensor) -> None:
        self.odor_statistics.absorb(odor)
        self.proprioception_statistics.absorb(proprioception)
