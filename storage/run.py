"""A run's folder: its settings, checkpoints, milestones and metrics."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from flywill.errors import FlywillError
from flywill.storage.bundle import (
    Arrays,
    Bundle,
    read_bundle,
    sha256,
    write_bundle,
)
from flywill.storage.folder import Folder, Location
from flywill.storage.toml import read_stored_toml, store_toml

type Metrics = dict[str, float]

_SETTINGS = "settings.toml"
_ALWAYS_SAVED = ("drive", "drive_options", "task", "physics", "preset", "seed", "decisions")
_METRICS = "metrics.parquet"
_GROOMING = "grooming.safetensors"
_DRIVE = "drive.py"
_ARRAY_PARTS = ("snapshot", "optimizer", "lagged")
_CHECKPOINTS_KEPT = 2
MILESTONES = [lead * 10**power for power in range(4, 12) for lead in (1, 3)]


class Checkpoint(NamedTuple):
    """All that training goes on from."""

    rollouts: int
    decisions: int
    settings: dict[str, Any]
    snapshot: Arrays
    optimizer: Arrays
    lagged: Arrays
    """When rollouts overlap: the snapshot before this one, which plays the next rollout."""
    own_skills: dict[str, Any] | None = None
    """The skill prior of a user's own drive, so that the policy plays without that code."""

    @property
    def weights_sha256(self) -> str:
        return sha256(self.snapshot)

    def as_milestone(self) -> "Checkpoint":
        """Without the parts that only training needs."""
        return self._replace(optimizer={}, lagged={})

    def policy_alone(self) -> "Checkpoint":
        """Without the drive either, which may be a hundred times larger."""
        policy = {
            name: array for name, array in self.snapshot.items() if name.startswith("policy.")
        }
        return self.as_milestone()._replace(snapshot=policy)


class Run:
    def __init__(self, location: Location) -> None:
        self.folder = Folder(location)
        self._checkpoints = self.folder / "checkpoints"
        self._milestones = self.folder / "milestones"

    @staticmethod
    def open(location: Location) -> "Run":
        run = Run(location)
        if not run.exists():
            raise FlywillError(f"{run.folder} is not a run: name a folder made by `flywill train`")
        return run

    def exists(self) -> bool:
        return self.folder.has(_SETTINGS)

    def check_vacant(self) -> None:
        if self.folder.is_file() or set(self.folder.names()) - {_GROOMING}:
            raise FlywillError(f"{self.folder} is in use and is not a run: choose another --out")

    def settings(self) -> dict[str, Any]:
        settings, path = read_stored_toml(self.folder, _SETTINGS), self.folder.locate(_SETTINGS)
        if missing := [name for name in _ALWAYS_SAVED if name not in settings]:
            raise FlywillError(
                f"{path} has no {missing[0]}, so it is not as `flywill train` wrote it: "
                "restore it, or choose another folder"
            )
        return settings

    def save_settings(self, settings: dict[str, Any]) -> None:
        store_toml(self.folder, _SETTINGS, settings)

    def grooming(self) -> Bundle | None:
        """The run's own copy of a user's grooming recording."""
        if "grooming" not in self.settings():
            return None
        return read_bundle(self.folder, _GROOMING, "restore it from a copy of the run")

    def save_grooming(self, grooming: Bundle) -> None:
        write_bundle(self.folder, _GROOMING, grooming)

    @property
    def drive_path(self) -> Path | str:
        """Of the run's copy of a user's own drive. Nothing here runs it."""
        return self.folder.locate(_DRIVE)

    def drive_source(self) -> bytes | None:
        return self.folder.read(_DRIVE) if self.folder.has(_DRIVE) else None

    def save_drive_source(self, source: bytes) -> None:
        self.folder.write(_DRIVE, source)

    def metrics(self, checkpoint: Checkpoint | None) -> list[Metrics]:
        """A row per rollout up to a checkpoint. After a crash the file may hold one more."""
        if checkpoint is None or not self.folder.has(_METRICS):
            return []
        rows = self.folder.read_table(_METRICS).to_pylist()
        return [row for row in rows if row["rollout"] <= checkpoint.rollouts]

    def latest(self) -> Checkpoint | None:
        saved = _saved_decisions(self._checkpoints)
        if not saved:
            return None
        way_back = f"go back to decision {saved[-2]}" if len(saved) > 1 else "start again"
        return _read(self._checkpoints, saved[-1], f"restore it, or delete it to {way_back}")

    def milestones(self) -> list[int]:
        return _saved_decisions(self._milestones)

    def policy_at(self, decisions: int | None) -> Checkpoint:
        """The policy with which training reached `decisions`, or else the latest."""
        latest = self.latest()
        if latest is None:
            raise FlywillError(f"{self.folder} has no policy yet: let `flywill train` run first")
        if decisions is None:
            return latest
        counts = [*self.milestones(), *(int(row["decisions"]) for row in self.metrics(latest))]
        reached = min((count for count in counts if count >= decisions), default=decisions)
        if reached == latest.decisions:
            return latest
        if reached not in self.milestones():
            kept = ", ".join(map(str, sorted({*self.milestones(), latest.decisions})))
            raise FlywillError(f"no policy was kept at {decisions} decisions: choose from {kept}")
        return _read(self._milestones, reached, "restore it, or choose another milestone")

    def save(self, checkpoint: Checkpoint, metrics: list[Metrics]) -> None:
        """The checkpoint goes last: until it is whole, a resumed run writes the rest again."""
        if metrics:
            self.folder.write_table(_METRICS, pa.Table.from_pylist(metrics))
        before = metrics[-2]["decisions"] if len(metrics) > 1 else 0
        marks = [*MILESTONES, checkpoint.settings["decisions"]]
        if not metrics or any(before < mark <= checkpoint.decisions for mark in marks):
            _write(self._milestones, checkpoint.as_milestone())
        _write(self._checkpoints, checkpoint)
        for decisions in _saved_decisions(self._checkpoints)[:-_CHECKPOINTS_KEPT]:
            self._checkpoints.delete(_file_name(decisions))


def physics_label(settings: dict[str, Any]) -> str:
    if settings["physics"] == "fast" and "exact_after" in settings:
        return f"fast, and exact after {settings['exact_after']:,} decisions"
    return str(settings["physics"])


def _file_name(decisions: int) -> str:
    return f"{decisions:012d}.safetensors"


def _saved_decisions(folder: Folder) -> list[int]:
    matches = (re.fullmatch(r"(\d{12})\.safetensors", name) for name in folder.names())
    return [int(match[1]) for match in matches if match]


def _write(folder: Folder, checkpoint: Checkpoint) -> None:
    facts = checkpoint._asdict()
    arrays = {
        f"{part}/{name}": array for part in _ARRAY_PARTS for name, array in facts.pop(part).items()
    }
    write_bundle(folder, _file_name(checkpoint.decisions), Bundle(arrays, facts))


def _read(folder: Folder, decisions: int, if_damaged: str) -> Checkpoint:
    arrays, facts = read_bundle(folder, _file_name(decisions), if_damaged)
    parts: dict[str, Any] = {part: {} for part in _ARRAY_PARTS}
    for label, array in arrays.items():
        part, _, name = label.partition("/")
        parts[part][name] = array
    return Checkpoint(**facts, **parts)
