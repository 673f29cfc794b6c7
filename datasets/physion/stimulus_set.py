"""The folder that holds packed stimuli, and the world models trained on them."""

import hashlib
import json
import os
import re

from flywill.datasets.physion.names import Split
from flywill.errors import FlywillError
from flywill.storage.folder import Folder, Location
from flywill.storage.toml import read_stored_toml, store_toml
from flywill.storage.world_model import WorldModel

_MARK, _SUFFIX = "physion.toml", ".parquet"


class StimulusSet:
    """A stimulus is filed under its key, SCENARIO.ID, so that listing the folder says enough."""

    def __init__(self, location: Location) -> None:
        self.folder = Folder(location)
        self._archives = self.folder / "archives"

    @staticmethod
    def open(location: Location) -> "StimulusSet":
        opened = StimulusSet(location)
        if not opened.folder.has(_MARK):
            raise FlywillError(
                f"{opened.folder} holds no stimuli: name a folder made by `flywill physion convert`"
            )
        read_stored_toml(opened.folder, _MARK)
        return opened

    @staticmethod
    def create(location: Location) -> "StimulusSet":
        folder = Folder(location)
        if folder.is_file() or (folder.names() and not folder.has(_MARK)):
            raise FlywillError(f"{folder} is in use and holds no stimuli: choose another --out")
        if not folder.has(_MARK):
            store_toml(folder, _MARK, {})
        return StimulusSet.open(location)

    def keys(self, split: Split) -> list[str]:
        names = (self.folder / split).names()
        return [name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX)]

    def read(self, split: Split, key: str) -> tuple[bytes, str]:
        """The arguments of `Stimulus.from_bytes`."""
        folder = self.folder / split
        return folder.read(key + _SUFFIX), str(folder.locate(key + _SUFFIX))

    def save(self, split: Split, key: str, content: bytes) -> None:
        (self.folder / split).write(key + _SUFFIX, content)

    def archive_contents(self, identity: str) -> list[tuple[Split, str]] | None:
        """The splits and keys in an archive that has been read to its end."""
        if not self._archives.has(name := _index_name(identity)):
            return None
        return [tuple(pair) for pair in json.loads(self._archives.read(name))]

    def save_archive_contents(self, identity: str, contents: list[tuple[Split, str]]) -> None:
        self._archives.write(_index_name(identity), json.dumps(contents).encode())

    def model_names(self) -> list[str]:
        return (self.folder / "models").names()

    def model(self, name: str) -> WorldModel:
        if not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise FlywillError(f"a model cannot be named {name!r}: use letters, digits and dashes")
        return WorldModel(self.folder / "models" / name)


def _index_name(identity: str) -> str:
    return f"{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}.json"
