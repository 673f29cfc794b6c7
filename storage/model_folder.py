"""The folder of one training of Physion's networks, with the scores that they gave."""

import json
import re
from typing import Any

import pyarrow as pa

from flywill.errors import FlywillError
from flywill.storage.bundle import Arrays, Bundle, read_bundle, write_bundle
from flywill.storage.folder import Folder
from flywill.storage.toml import read_stored_toml, store_toml

WORLD_MODELS, PREDICTOR, TARGET = ("model0", "model1", "model2"), "predictor", "target"
NETWORKS = *WORLD_MODELS, PREDICTOR
"""Those that learn."""
_SETTINGS, _TRIALS, _LOSSES = "settings.toml", "trials.json", "losses.parquet"
_SAVED_BY_TRAINING = "preset", "seed", "width", "steps", "scoring_particles"
_IF_DAMAGED = "restore it, or train another --model"

type ByNetwork = dict[str, Arrays]


class ModelFolder:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._weights, self._moments = folder / "checkpoints", folder / "optimizer"

    def exists(self) -> bool:
        return self.folder.has(_SETTINGS)

    def settings(self) -> dict[str, Any]:
        settings = read_stored_toml(self.folder, _SETTINGS)
        missing = [name for name in _SAVED_BY_TRAINING if name not in settings]
        if missing and "imported" not in settings:
            path = self.folder.locate(_SETTINGS)
            raise FlywillError(f"{path} has no {missing[0]}: {_IF_DAMAGED}")
        return settings

    def training_keys(self) -> list[str]:
        return self.folder.read_json(_TRIALS, list, _IF_DAMAGED)

    def create(self, settings: dict[str, Any], training_keys: list[str]) -> None:
        self.folder.write(_TRIALS, json.dumps(training_keys, indent=0).encode())
        store_toml(self.folder, _SETTINGS, settings)

    def checkpoints(self) -> list[int]:
        matches = (re.fullmatch(r"(\d{3})\.safetensors", name) for name in self._weights.names())
        return [int(match[1]) for match in matches if match]

    def weights(self, checkpoint: int) -> ByNetwork:
        """RND's target, which never changes, is in checkpoint 0 alone."""
        return _read(self._weights, checkpoint)

    def moments(self, checkpoint: int) -> ByNetwork:
        return _read(self._moments, checkpoint)

    def losses(self, checkpoint: int) -> list[dict[str, Any]]:
        """A row per network and checkpoint, up to this one."""
        rows = self.folder.read_table(_LOSSES).to_pylist() if self.folder.has(_LOSSES) else []
        return [row for row in rows if row["checkpoint"] <= checkpoint]

    def save(
        self, checkpoint: int, weights: ByNetwork, moments: ByNetwork, losses: list[dict[str, Any]]
    ) -> None:
        """The weights go last: until they are whole, a resumed training writes the rest again."""
        if losses:
            self.folder.write_table(_LOSSES, pa.Table.from_pylist(losses))
        _write(self._moments, checkpoint, moments)
        _write(self._weights, checkpoint, weights)
        for name in set(self._moments.names()) - {_file_name(checkpoint)}:
            self._moments.delete(name)


def _file_name(checkpoint: int) -> str:
    return f"{checkpoint:03}.safetensors"


def _write(folder: Folder, checkpoint: int, networks: ByNetwork) -> None:
    arrays = {f"{net}:{name}": x for net, own in networks.items() for name, x in own.items()}
    write_bundle(folder, _file_name(checkpoint), Bundle(arrays, {}))


def _read(folder: Folder, checkpoint: int) -> ByNetwork:
    networks: ByNetwork = {}
    arrays, _ = read_bundle(folder, _file_name(checkpoint), _IF_DAMAGED)
    for label, array in arrays.items():
        network, _, name = label.partition(":")
        networks.setdefault(network, {})[name] = array
    return networks
