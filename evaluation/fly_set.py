"""A folder of real flies, each extracted once from its file."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from flywill.datasets.imaging import read_regions
from flywill.errors import FlywillError
from flywill.evaluation.fly_files import Fly, read_fly
from flywill.evaluation.recording import HEMISPHERES, REGION, VELOCITIES, Recording
from flywill.evaluation.settings import FlySettings
from flywill.progress import Progress
from flywill.storage.bundle import (
    FORMAT_VERSION,
    Bundle,
    check_format,
    read_bundle,
    sha256,
    write_bundle,
)
from flywill.storage.folder import Folder

_INDEX = "flies.json"
_IF_DAMAGED = "restore it, or run `flywill flies` with another --out"


class FlySet:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.flies: dict[str, dict[str, Any]] = {}
        """By name: where each came from, its warnings, and the timing of its imaging."""
        if self.exists(folder):
            index = folder.read_json(_INDEX, dict, _IF_DAMAGED, "format_version", "flies")
            check_format(index["format_version"], folder)
            self.flies = index["flies"]

    @staticmethod
    def exists(folder: Folder) -> bool:
        return folder.has(_INDEX)

    def add(self, paths: Sequence[Path], settings: FlySettings) -> None:
        """A fly is named after its file, and is read again only if that or the settings changed."""
        if self.folder.is_file() or (self.folder.names() and not self.exists(self.folder)):
            raise FlywillError(f"{self.folder} is in use and holds no flies: choose another --out")
        name, count = Counter(path.stem for path in paths).most_common(1)[0]
        if count > 1:
            raise FlywillError(f"{count} files are named {name}: give each fly a name of its own")
        masks = None
        if settings.labels is not None:
            masks = read_regions(Path(settings.labels).expanduser(), settings.regions)
        with Progress("flies", len(paths), unit="flies") as progress:
            for path in paths:
                self._add(path, settings, masks)
                progress.advance(1)

    def _add(self, path: Path, settings: FlySettings, masks: np.ndarray | None) -> None:
        known = self.flies.get(path.stem, {}).get("source")
        source = settings.model_dump(mode="json", exclude={"labels"}) | _file_facts(path)
        has_volumes = path.suffix.lower() == ".nwb"
        source["masks_sha256"] = (
            sha256({"masks": masks}) if has_volumes and masks is not None else None
        )
        if known and path.is_file() and not _same_or_moved(known, source):
            raise FlywillError(
                f"{self.folder} holds another fly named {path.stem}, from {known['path']}: "
                "rename this file, or choose another --out"
            )
        if known and path.is_file() and known["path"] != source["path"]:
            known = self._note_move(path.stem, source["path"])
        if has_volumes and known and masks is None and known["masks_sha256"]:
            # Imaging takes long to extract, so leaving out --labels must not drop it.
            source |= {name: known[name] for name in ("masks_sha256", "regions")}
            if path.is_file() and (source != known or not self._is_whole(path.stem)):
                raise FlywillError(f"{path} must be read afresh: give --labels again")
        if source != known or not self._is_whole(path.stem):
            self._save(path.stem, read_fly(path, settings, masks), source)

    def recordings(self) -> list[Recording]:
        return [self._recording(name) for name in sorted(self.flies)]

    def _is_whole(self, name: str) -> bool:
        needs_imaging = self.flies[name]["imaging"] is not None
        has_imaging = self.folder.has(f"{name}.imaging.safetensors")
        return self.folder.has(f"{name}.ball.parquet") and has_imaging >= needs_imaging

    def _save(self, name: str, fly: Fly, source: dict[str, Any]) -> None:
        """The fly leaves the index while its files change, so a crash cannot mix two versions."""
        with self.folder.locked():
            self.flies = FlySet(self.folder).flies
            self.flies.pop(name, None)
            self._save_index()
            table = pa.table(list(fly.velocities), VELOCITIES)
            self.folder.write_table(f"{name}.ball.parquet", table)
            timing = None
            if fly.imaging:
                left, right, rate_hz, start_s = fly.imaging
                sides = {"left": np.ascontiguousarray(left), "right": np.ascontiguousarray(right)}
                write_bundle(self.folder, f"{name}.imaging.safetensors", Bundle(sides, {}))
                timing = {"activity_period_s": 1 / rate_hz, "activity_start_s": start_s}
            self.flies[name] = {"source": source, "warnings": fly.warnings, "imaging": timing}
            self._save_index()

    def _note_move(self, name: str, path: str) -> dict[str, Any]:
        with self.folder.locked():
            self.flies = FlySet(self.folder).flies
            self.flies[name]["source"]["path"] = path
            self._save_index()
        return self.flies[name]["source"]

    def _save_index(self) -> None:
        index = {"format_version": FORMAT_VERSION, "flies": self.flies}
        self.folder.write(_INDEX, json.dumps(index, indent=2).encode())

    def _recording(self, name: str) -> Recording:
        ball, timing = self.folder.read_table(f"{name}.ball.parquet"), self.flies[name]["imaging"]
        recording = Recording(name, *(ball[column].to_numpy() for column in VELOCITIES))
        if timing is None:
            return recording
        return replace(
            recording, activity=partial(self._activity, name), layers=(REGION,), **timing
        )

    def _activity(self, name: str, layer: str) -> np.ndarray:
        if layer not in (REGION, HEMISPHERES):
            raise FlywillError(f"a fly has no {layer}: choose {REGION} or {HEMISPHERES}")
        arrays = read_bundle(self.folder, f"{name}.imaging.safetensors", _IF_DAMAGED).arrays
        sides = arrays["left"], arrays["right"]
        return np.hstack(sides) if layer == REGION else np.stack([s.mean(1) for s in sides], 1)


def _same_or_moved(known: dict[str, Any], source: dict[str, Any]) -> bool:
    """Size alone cannot tell: two flies' arrays of one shape make files of one size."""
    unchanged = all(known[fact] == source[fact] for fact in ("bytes", "changed_ns"))
    return known["path"] == source["path"] or (unchanged and not Path(known["path"]).exists())


def _file_facts(path: Path) -> dict[str, Any]:
    """Enough to notice a change without reading 67 GB."""
    if not path.is_file():
        return {}  # its reader will say so
    status = path.stat()
    return {"path": str(path.resolve()), "bytes": status.st_size, "changed_ns": status.st_mtime_ns}
