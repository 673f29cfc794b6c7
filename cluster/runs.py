"""Create or reopen a run for training. Every check comes before the first write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flywill.cluster.settings import (
    RunSettings,
    Values,
    first_difference,
    new_settings,
    resumed_settings,
)
from flywill.drives.own import DriveFile, explaining_errors
from flywill.errors import FlywillError
from flywill.storage.bundle import Bundle
from flywill.storage.run import Checkpoint, Metrics, Run
from flywill.worlds.grooming import Grooming
from flywill.worlds.grooming_file import read_grooming


class OpenRun(NamedTuple):
    run: Run
    settings: RunSettings
    grooming: Grooming | None
    own_skills: dict[str, Any] | None
    checkpoint: Checkpoint | None
    metrics: list[Metrics]

    @property
    def finished(self) -> bool:
        return self.checkpoint is not None and self.checkpoint.decisions >= self.settings.decisions


def stored_grooming(run: Run) -> Grooming | None:
    bundle = run.grooming()
    return bundle and Grooming(bundle.arrays["angles_rad"], bundle.facts["frame_rate_hz"])


@contextmanager
def open_for_training(
    run: Run, given: Values, drive_file: DriveFile | None = None
) -> Iterator[OpenRun]:
    """Hold the run's lock for the length of the block."""
    if not run.exists():
        with explaining_errors(drive_file):
            settings = new_settings(given, drive_file)
            _rehearsed_skills(settings, drive_file)
        grooming = None if settings.grooming is None else read_grooming(settings.grooming)
        run.check_vacant()
        with run.folder.locked():
            if not run.exists():
                if grooming is not None:
                    facts = {"frame_rate_hz": grooming.frame_rate_hz}
                    run.save_grooming(Bundle({"angles_rad": grooming.angles_rad}, facts))
                run.save_settings(settings.to_values())
    run.settings()  # some other folder is refused before it gets a lock file
    with run.folder.locked():
        yield _reopen(run, given, drive_file)


def _reopen(run: Run, given: Values, drive_file: DriveFile | None) -> OpenRun:
    saved, checkpoint, grooming = _completed(run.settings()), run.latest(), stored_grooming(run)
    if checkpoint and (difference := first_difference(_completed(checkpoint.settings), saved)):
        name, was, _ = difference
        raise FlywillError(f"settings.toml in {run.folder} was edited: put back {name} = {was}")
    if grooming is not None and isinstance(named := given.get("grooming"), str):
        check_same_grooming(grooming, named, saved["grooming"])
        given = {**given, "grooming": saved["grooming"]}
    with explaining_errors(drive_file):
        settings = resumed_settings(saved, given, drive_file, run.folder)
        own_skills = _rehearsed_skills(settings, drive_file)
    if checkpoint and own_skills != checkpoint.own_skills:
        raise FlywillError(
            f"{settings.drive} has other skills than this run was trained on: "
            "put them back, or choose another --out"
        )
    metrics = run.metrics(checkpoint)
    if checkpoint:
        _check_past_physics(checkpoint, metrics, settings.exact_after)
    if drive_file:
        _keep_drive_source(run, drive_file, trained=checkpoint is not None)
    return OpenRun(run, settings, grooming, own_skills, checkpoint, metrics)


def last_rollout_began(metrics: list[Metrics]) -> int:
    """At how many decisions."""
    return int(metrics[-2]["decisions"]) if len(metrics) > 1 else 0


def _check_past_physics(checkpoint: Checkpoint, metrics: list[Metrics], wanted: int | None) -> None:
    """The settings must stay true of the rollouts that have been played."""
    was = checkpoint.settings.get("exact_after")
    if wanted == was:
        return
    last_began = last_rollout_began(metrics)
    if was is not None and was <= last_began:
        raise FlywillError(
            f"this run went on in exact physics after {was} decisions: "
            "leave exact_after as it was, or choose another --out"
        )
    if wanted is not None and wanted <= last_began:
        raise FlywillError(
            f"this run has passed {wanted} decisions already: "
            f"give an exact_after of at least {checkpoint.decisions}, or choose another --out"
        )


def _rehearsed_skills(settings: RunSettings, drive_file: DriveFile | None) -> dict[str, Any] | None:
    if drive_file is None:
        return None
    from flywill.actors.rehearsal import rehearse  # loads torch

    return rehearse(settings).model_dump(mode="json")


def _keep_drive_source(run: Run, drive_file: DriveFile, trained: bool) -> None:
    """A run holds the code that trained it, and goes on with no other unless told to."""
    stored = run.drive_source()
    if stored is None or not trained:
        run.save_drive_source(drive_file.source)
    elif not drive_file.same_code(stored):
        raise FlywillError(
            f"{drive_file.file_name} has changed since this run began: choose another --out, "
            f"resume with the run's copy, {run.drive_path}, "
            "or delete that copy to go on with the new code"
        )


def _completed(saved: Values) -> Values:
    """With defaults for whatever is left out."""
    return RunSettings.parse(saved).to_values()


def check_same_grooming(stored: Grooming, named: str, first_named: str) -> None:
    """A recording is known by its contents: it may move, or go, once the run has its copy."""
    if named == first_named and not Path(named).exists():
        return
    angles_rad, frame_rate_hz = read_grooming(named)
    if frame_rate_hz != stored.frame_rate_hz or not np.array_equal(angles_rad, stored.angles_rad):
        raise FlywillError(
            f"{named} is not the grooming recording that this run was started with: "
            "leave it out to resume, or choose another --out"
        )
