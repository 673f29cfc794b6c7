"""What the commands do, as Python functions.

Imports wait until they are needed, so that mistakes are reported before Ray or torch loads.
"""

import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flywill.cluster.runs import open_for_training, stored_grooming
from flywill.cluster.session import Placement, ray_session
from flywill.cluster.settings import RunSettings, given_values, named_drive_file
from flywill.drives.registry import DRIVES, DriveSettings
from flywill.errors import FlywillError
from flywill.evaluation.settings import AssaySettings, SuccessSettings, TurnSettings, VideoSettings
from flywill.progress import say
from flywill.storage.folder import Folder, Location
from flywill.storage.run import Run
from flywill.worlds.settings import WorldSettings

if TYPE_CHECKING:
    from flywill.evaluation.assay import Assay

_DEMO_TRAINING: dict[str, Any] = {
    "drive": "diayn",
    "physics": "exact",
    "decisions": 800,
    "rollout": {"episodes": 4, "warmup_episodes": 2, "episodes_per_unit": 1},
}
_DEMO_ASSAY: dict[str, Any] = {"rollouts": 4, "minutes": 0.15}


def train(
    out: Location | None = None,
    *,
    config: Location | None = None,
    actors: int | None = None,
    device: str = "auto",
    address: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train, resume or extend the run in `out`, and return its `status`.

    `settings` are those of the TOML file `config`, with dictionaries for its tables, and win
    over it: `train("runs/rnd", drive="rnd", ppo={"epochs": 2})`. A drive's file runs only
    if the argument `drive` names it.
    """
    placement = Placement.parse({"actors": actors, "device": device, "address": address})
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
    return status(out)


def status(run: Location) -> dict[str, Any]:
    """How far a run has come, as of its latest checkpoint."""
    opened = Run.open(run)
    settings, checkpoint = opened.settings(), opened.latest()
    metrics = opened.metrics(checkpoint)
    finished = checkpoint is not None and checkpoint.decisions >= settings["decisions"]
    return {
        "run": str(opened.folder),
        "state": "running" if opened.folder.is_locked() else "finished" if finished else "stopped",
        **{name: settings[name] for name in ("drive", "preset", "physics", "seed")},
        "decisions": checkpoint.decisions if checkpoint else 0,
        "budget": settings["decisions"],
        "rollouts": checkpoint.rollouts if checkpoint else 0,
        "decisions_per_s": metrics[-1]["time/decisions_per_s"] if metrics else None,
        "divergences": sum(row["endings/diverged"] for row in metrics),
        "milestones": opened.milestones(),
        "weights_sha256": checkpoint and checkpoint.weights_sha256,
    }


def assay(
    run: Location,
    *,
    address: str | None = None,
    threshold: float = 200,
    trim_s: float | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Record the ball rollouts that are still missing, and count the turns in all of them.

    `settings` are `rollouts`, `minutes`, `at`, `skills` and `seed`.
    """
    wanted, opened = AssaySettings.parse(settings), Run.open(run)
    turn_settings = TurnSettings.parse({"threshold": threshold, "trim_s": trim_s})
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)

    from flywill.evaluation.assay import Assay
    from flywill.evaluation.planning import plan_assay

    plan, count = plan_assay(policy, wanted)
    stored = Assay.planned(opened, plan)
    with stored.folder.locked():
        stored.save_plan()
        if missing := sorted(set(range(count)) - set(stored.finished())):
            with ray_session(address):
                from flywill.cluster.assays import record

                record(stored, policy, grooming, missing, count)
    return {
        "assay": str(stored.folder),
        "trained_decisions": plan.trained_decisions,
        "minutes": plan.minutes,
        "rollouts": [stored.summary(index, turn_settings) for index in range(count)],
    }


def load_assay(folder: Location) -> "Assay":
    """Open the folder that `assay` returned under "assay"."""
    from flywill.evaluation.assay import Assay

    return Assay.open(Folder(folder))


def success(run: Location, *, address: str | None = None, **settings: Any) -> dict[str, Any]:
    """Play fresh episodes of the odour task, and return the share that reach the source.

    `settings` are `episodes`, `physics`, `greedy`, `at` and `seed`.
    """
    wanted, opened = SuccessSettings.parse(settings), Run.open(run)
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)
    world = WorldSettings(task="odor", physics=wanted.physics)
    if policy.settings["task"] == "odor":
        world = RunSettings.parse(policy.settings | {"physics": wanted.physics})

    from flywill.evaluation.odor_trials import summarise
    from flywill.evaluation.pilot import load_trained

    with ray_session(address):
        from flywill.cluster.odor_trials import play_trials

        trials = play_trials(load_trained(policy), world, grooming, wanted)
    played = wanted.model_dump(exclude={"at"})
    return {"trained_decisions": policy.decisions, **played, **summarise(trials)}


def list_drives() -> list[dict[str, Any]]:
    """The built-in drives, with their published options."""
    from flywill.agent.snapshot import outline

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


def report(*runs: Location, out: Location | None = None, **settings: Any) -> Path:
    """Write one HTML page, and return its path. `settings` are `threshold` and `trim_s`."""
    turn_settings, opened = TurnSettings.parse(settings), [Run.open(run) for run in runs]
    if not opened:
        raise FlywillError("there is nothing to report on: name at least one run")
    default_folder = opened[0].folder.path if len(opened) == 1 else Path()
    path = _output_file(out or default_folder, "report.html")

    from flywill.evaluation.report import render_report

    Folder(path.parent).write(path.name, render_report(opened, turn_settings).encode())
    return path


def watch(run: Location, *, out: Location | None = None, **settings: Any) -> Path:
    """Write an MP4 video, and return its path.

    `settings` are `world`, `seconds`, `skill`, `at` and `seed`.
    """
    wanted, opened = VideoSettings.parse(settings), Run.open(run)
    policy, grooming = opened.policy_at(wanted.at), stored_grooming(opened)
    path = _output_file(out or opened.folder.path, f"{wanted.world}.mp4")

    from flywill.evaluation.pilot import check_skill, load_trained
    from flywill.evaluation.video import film
    from flywill.worlds.arena import Arena
    from flywill.worlds.ball import Ball

    trained = load_trained(policy)
    if wanted.skill is not None:
        check_skill(trained.skills, wanted.skill)
    on_ball = wanted.world == "ball"
    world = Ball(grooming) if on_ball else Arena(RunSettings.parse(policy.settings), grooming)
    with Folder(path.parent).create(path.name) as video, tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, "draft.mp4")
        film(trained, world, wanted, draft)
        with draft.open("rb") as finished:
            shutil.copyfileobj(finished, video)
    return path


def demo(out: Location = "runs/demo", *, address: str | None = None) -> Path:
    """Train briefly, assay the policy, and return the path of the report."""
    with ray_session(address):
        train(out, **_DEMO_TRAINING)
        assay(out, **_DEMO_ASSAY)
    return report(out)


def _output_file(location: Location, default_name: str) -> Path:
    """Insisting on the suffix keeps a slip from overwriting some other kind of file."""
    path, suffix = Folder(location).path, Path(default_name).suffix
    if path.is_dir() or not (path.suffix or path.exists()):
        return path / default_name
    if path.suffix.lower() != suffix:
        raise FlywillError(f"cannot write {location}: name a folder, or a file ending in {suffix}")
    return path
