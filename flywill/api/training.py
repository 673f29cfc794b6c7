"""Train, and ask about runs and drives."""

from pathlib import Path
from typing import Any

from flywill.api.example import open_run
from flywill.cluster.runs import open_for_training
from flywill.cluster.session import Placement, ray_session
from flywill.cluster.settings import RunSettings, given_values, named_drive_file
from flywill.drives.registry import DRIVES, DriveSettings
from flywill.progress import say
from flywill.storage.folder import Location
from flywill.storage.run import Run, physics_label


def train(
    out: Location | None = None,
    *,
    config: Location | None = None,
    actors: int | None = None,
    device: str = "auto",
    address: str | None = None,
    unit_timeout_s: float | None = None,
    sharing: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train, resume or extend the run in `out`, and return its `status`.

    `settings` are those of the TOML file `config`, with dictionaries for its tables, and win
    over it: `train("runs/rnd", drive="rnd", ppo={"epochs": 2})`. A drive's file runs only
    if the argument `drive` names it.
    """
    placement = Placement.parse(
        {"actors": actors, "device": device, "address": address}
        | {"unit_timeout_s": unit_timeout_s, "sharing": sharing}
    )
    given, drive_file = given_values(config, settings), named_drive_file(settings)
    if out is None:
        named = RunSettings.parse(given)
        drive = drive_file.class_name if drive_file else named.drive
        out = Path("runs", f"{drive}-{named.preset}-seed{named.seed}")
    run = Run(out)
    with open_for_training(run, given, drive_file) as opened:
        if opened.finished:
            say(f"{run.folder} has met that budget already: a larger --decisions extends it")
        else:
            with ray_session(address):
                from flywill.cluster import training

                training.train(opened, placement)
    return status(str(run.folder))


def status(run: Location) -> dict[str, Any]:
    """How far a run has come, as of its latest checkpoint."""
    opened = open_run(run)
    settings, checkpoint = opened.settings(), opened.latest()
    metrics = opened.metrics(checkpoint)
    finished = checkpoint is not None and checkpoint.decisions >= settings["decisions"]
    return {
        "run": str(opened.folder),
        "state": "running" if opened.folder.is_locked() else "finished" if finished else "stopped",
        **{name: settings[name] for name in ("drive", "preset")},
        "physics": physics_label(settings),
        "seed": settings["seed"],
        "decisions": checkpoint.decisions if checkpoint else 0,
        "budget": settings["decisions"],
        "rollouts": checkpoint.rollouts if checkpoint else 0,
        "decisions_per_s": metrics[-1]["time/decisions_per_s"] if metrics else None,
        "divergences": sum(row["endings/diverged"] for row in metrics),
        "milestones": opened.milestones(),
        "weights_sha256": checkpoint and checkpoint.weights_sha256,
    }


def list_drives() -> list[dict[str, Any]]:
    """The built-in drives, with their published options."""
    from flywill.agent.agent import outline

    drives = {name: outline(DriveSettings(drive=name)) for name in DRIVES}
    return [
        {
            "name": name,
            "family": drive.family,
            "skills": str(drive.skills),
            "source": drive.source,
            "options": drive.Options().model_dump(),
        }
        for name, drive in drives.items()
    ]
