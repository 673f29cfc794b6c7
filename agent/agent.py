"""A policy together with its drive, and the frozen copies that travel to actors and to disk."""

import warnings

import numpy as np
import torch
from torch import Tensor, nn

from flywill.agent.encoder import FEATURE_DIM
from flywill.agent.episodes import Episodes
from flywill.agent.policy import Policy
from flywill.drives.base import Drive, Sizes
from flywill.drives.registry import DriveSettings
from flywill.drives.transitions import Transitions
from flywill.worlds.interface import ODOR_DIM, OMMATIDIA_PER_EYE, PROPRIOCEPTION_DIM, Primitive

type Snapshot = dict[str, np.ndarray]
"""One version of policy, observation statistics, drive, memory and scales, on no device."""

_SENSE_DIMS = 2 * OMMATIDIA_PER_EYE, ODOR_DIM, PROPRIOCEPTION_DIM
SIZES = Sizes(FEATURE_DIM, len(Primitive), sum(_SENSE_DIMS))
_ROWS_AT_ONCE = 1000


class Agent(nn.Module):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__()
        self.drive = settings.build_drive(SIZES)
        self.policy = Policy(self.drive.skills.dim)

    @property
    def device(self) -> torch.device:
        return next(self.policy.parameters()).device

    def snapshot(self) -> Snapshot:
        return {name: to_array(tensor) for name, tensor in self.state_dict().items()}

    def transitions(self, episodes: Episodes, features: Tensor | None = None) -> Transitions:
        """The episodes as the drive sees them. `features` saves encoding their states again."""
        if self.drive.raw_observations:
            return episodes.transitions(self.observations(episodes, slice(None)))
        return episodes.transitions(self.features(episodes) if features is None else features)

    @torch.no_grad()
    def features(self, episodes: Episodes) -> Tensor:
        """Of every state, a few at a time, so that a large rollout needs little memory."""
        starts = range(0, len(episodes.values), _ROWS_AT_ONCE)
        senses = (self._senses(episodes, slice(start, start + _ROWS_AT_ONCE)) for start in starts)
        return torch.cat([self.policy.encoder(*some) for some in senses])

    def observations(self, episodes: Episodes, states: np.ndarray | slice) -> Tensor:
        """Raw senses as one vector a state: both eyes from 0 to 1, odour, proprioception."""
        ommatidia, odor, proprioception = self._senses(episodes, states)
        return torch.cat([ommatidia.flatten(1) / 255, odor, proprioception], 1)

    def drive_states(self, observations: Tensor) -> Tensor:
        """What the drive sees of such vectors."""
        if self.drive.raw_observations:
            return observations
        eyes, odor, proprioception = observations.split(_SENSE_DIMS, 1)
        ommatidia = (255 * eyes).round().byte().unflatten(1, (2, -1))
        return self.policy.encoder(ommatidia, odor, proprioception)

    def _senses(self, episodes: Episodes, states: np.ndarray | slice) -> list[Tensor]:
        senses = episodes.ommatidia, episodes.odor, episodes.proprioception
        return [torch.tensor(sense[states], device=self.device) for sense in senses]


def outline(settings: DriveSettings) -> Drive:
    """A built-in drive without weights, to ask about its skills or sizes."""
    with torch.device("meta"):
        return settings.build_drive(SIZES)


def load[Module: nn.Module](module: Module, snapshot: Snapshot) -> Module:
    with warnings.catch_warnings():
        # Ray's arrays are read-only, and we only copy from them.
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        module.load_state_dict({name: torch.from_numpy(array) for name, array in snapshot.items()})
    return module


def to_array(tensor: Tensor) -> np.ndarray:
    """A copy, so that later training leaves it as it is."""
    return tensor.numpy(force=True).copy()
