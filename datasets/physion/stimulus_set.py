"""The folder that holds packed stimuli, and the world models trained on them."""

import hashlib
import json
import os
import re
from typing import NamedTuple

from flywill.datasets.physion.names import Split
from flywill.errors import FlywillError, suggest
from flywill.storage.folder import Folder, Location
from flywill.storage.model_folder import ModelFolder
from flywill.storage.toml import read_stored_toml, store_toml

_MARK, _ORIGINS, _SUFFIX = "physion.toml", "origins.json", ".parquet"


class Origin(NamedTuple):
    """Enough about a trial's file to tell it from another of the same name."""

    size_bytes: int
    recoloured: bool


class StimulusSet:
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
        return [tuple(pair) for pair in self._archives.read_json(name, list, "delete it")]

    def save_archive_contents(self, identity: str, contents: list[tuple[Split, str]]) -> None:
        self._archives.write(_index_name(identity), json.dumps(contents).encode())

    def origins(self) -> dict[tuple[Split, str], Origin]:
        """By split and key."""
        rows = (
            self.folder.read_json(_ORIGINS, list, "delete it") if self.folder.has(_ORIGINS) else []
        )
        return {(split, key): Origin(*origin) for split, key, *origin in rows}

    def save_origins(self, origins: dict[tuple[Split, str], Origin]) -> None:
        rows = sorted((*place, *origin) for place, origin in origins.items())
        self.folder.write(_ORIGINS, json.dumps(rows).encode())

    def existing_model(self, name: str | None) -> ModelFolder:
        """Without a name, the only one, or else `main`."""
        names = self.model_names()
        if not names:
            raise FlywillError(f"{self.folder} has no model: run `flywill physion train` first")
        name = name or (names[0] if len(names) == 1 else "main")
        if name not in names:
            raise FlywillError(f"there is no --model {name}: {suggest(name, names)}")
        return self.model(name)

    def model_names(self) -> list[str]:
        return (self.folder / "models").names()

    def model(self, name: str) -> ModelFolder:
        if not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise FlywillError(f"a model cannot be named {name!r}: use letters, digits and dashes")
        return ModelFolder(self.folder / "models" / name)


def _index_name(identity: str) -> str:
    return f"{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}.json"
