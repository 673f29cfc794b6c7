"""From what a user asks of a sweep to its members, and the work that they have left."""

import re
from collections import Counter
from contextlib import suppress
from functools import reduce
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field

from flywill.cluster.runs import check_same_grooming, last_rollout_began, stored_grooming
from flywill.cluster.settings import (
    RunSettings,
    Values,
    located,
    merge,
    named_drive_file,
    new_settings,
    resumed_settings,
)
from flywill.drives.own import DriveFile
from flywill.drives.registry import PAPERS_DRIVES
from flywill.errors import FlywillError
from flywill.evaluation.settings import AssaySettings
from flywill.schema import Seed, Settings
from flywill.storage.folder import Folder, Location
from flywill.storage.run import MILESTONES, Checkpoint, Run
from flywill.storage.toml import read_toml
from flywill.worlds.grooming_file import read_grooming

MAX_MEMBERS = 2000
# Measured core time of a decision; see docs/performance.md.
PLAYING_MS, _EPOCH_MS, _BALL_MS = {"exact": 48.5, "fast": 6.0}, 0.335, 36
_CONTROLS: dict[str, Values] = {
    "untrained": {"drive": "none", "decisions": 0},
    "untrained-skill": {"drive": "diayn", "decisions": 0},
    "odor": {"drive": "none", "task": "odor"},
}
_PUBLISHED_ODOR_DECISIONS = 10_000_000

Control = Literal["untrained", "untrained-skill", "odor"]
Seeds = Annotated[tuple[Seed, ...], Field(min_length=1)]
Assays = dict[str, Any] | tuple[dict[str, Any], ...]


class SweepSettings(Settings):
    drives: tuple[str, ...] = ()
    """With no drives, controls or members: the paper's twenty, and its three controls."""
    controls: tuple[Control, ...] = ()
    """Any of untrained, untrained-skill and odor."""
    seeds: Seeds = (0,)
    """Each member is trained with each."""


class _Entry(Settings):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]
    seeds: Seeds | None = None
    train: dict[str, Any] = Field(default_factory=dict)
    assay: Assays = Field(default_factory=dict)


class _Sweep(SweepSettings):
    train: dict[str, Any] = Field(default_factory=dict)
    assay: dict[str, Any] = Field(default_factory=dict)
    member: tuple[_Entry, ...] = ()


class Member(NamedTuple):
    name: str
    run: str
    train: dict[str, Any]
    assays: list[dict[str, Any]]
    settings: RunSettings
    core_hours: float
    """A projection of the work that is left."""
    finished: bool


def plan_sweep(out: Folder, config: Location | None, flags: Values) -> list[Member]:
    """Every member's settings are checked here, before any of them starts."""
    flags = {**flags, "train": located(flags.get("train", {}))}
    sweep = _Sweep.parse(merge({} if config is None else read_toml(config), flags))
    drives, controls = sweep.drives, sweep.controls
    if not (drives or controls or sweep.member):
        drives, controls = PAPERS_DRIVES, get_args(Control)
    if any("seed" in entry.train for entry in sweep.member):
        raise FlywillError("a member's train table cannot set seed: list seeds")
    if fixed := {"drive", "seed"} & sweep.train.keys():
        raise FlywillError(f"a sweep's train table cannot set {min(fixed)}: list {min(fixed)}s")
    entries = [_Entry(name=_folder_name(drive), train={"drive": drive}) for drive in drives]
    for control in controls:
        own = dict(_CONTROLS[control])
        if control == "odor" and sweep.train.get("preset") == "paper":
            own["decisions"] = sweep.train.get("decisions", _PUBLISHED_ODOR_DECISIONS)
        entries.append(_Entry(name=control, train=own))
    pairs = [(e, seed) for e in (*entries, *sweep.member) for seed in e.seeds or sweep.seeds]
    if len(pairs) > MAX_MEMBERS:
        raise FlywillError(f"{len(pairs):,} members are too many: keep a sweep to {MAX_MEMBERS:,}")
    names = [f"{entry.name}-seed{seed}" for entry, seed in pairs]
    name, count = Counter(map(str.lower, names)).most_common(1)[0]
    if count > 1:
        raise FlywillError(f"{count} members would be named {name}: list each only once")

    members = []
    for name, (entry, seed) in zip(names, pairs, strict=True):
        train = reduce(merge, [sweep.train, entry.train, {"seed": seed}])
        assays = [entry.assay] if isinstance(entry.assay, dict) else entry.assay
        # As in training, flags alone can name code to run.
        named = train if train.get("drive") in flags.get("drives", ()) else {}
        try:
            run = Run(out.locate(name))
            members.append(
                _member(run, located(train, config), [sweep.assay | a for a in assays], named)
            )
        except FlywillError as error:
            raise FlywillError(f"{name}: {error}") from None
    return members


def _folder_name(drive: str) -> str:
    return re.sub(r"\W", "_", drive.rpartition(":")[2].lower())[:100] or "_"


def _training_ms(settings: RunSettings, decisions: int) -> float:
    """Of the run's last `decisions`."""
    turned = max(0, settings.decisions - (settings.exact_after or settings.decisions))
    extra_ms = min(decisions, turned) * (PLAYING_MS["exact"] - PLAYING_MS[settings.physics])
    return decisions * (PLAYING_MS[settings.physics] + settings.ppo.epochs * _EPOCH_MS) + extra_ms


def _checked_run(
    run: Run, train: dict[str, Any], drive_file: DriveFile | None
) -> tuple[RunSettings, Checkpoint | None]:
    """A finished member is never reopened for training, so that could not refuse a change."""
    if not run.exists():
        run.check_vacant()
        settings = new_settings(train, drive_file)
        if settings.grooming is not None:
            read_grooming(settings.grooming)
        return settings, None

    saved, given = RunSettings.parse(run.settings()).to_values(), dict(train)
    checkpoint, passed = None, 0
    with suppress(FlywillError):  # damage is for that member alone to report
        checkpoint = run.latest()
        passed = last_rollout_began(run.metrics(checkpoint))
    if isinstance(named := given.get("grooming"), str) and (grooming := stored_grooming(run)):
        check_same_grooming(grooming, named, saved["grooming"])
        del given["grooming"]
    settings = resumed_settings(saved, given, drive_file, run.folder)
    if checkpoint and checkpoint.decisions > passed >= settings.decisions:
        raise FlywillError(
            f"it has trained for {checkpoint.decisions} decisions already, not "
            f"{settings.decisions}: keep its budget and give the assay an `at`, "
            "or choose another --out"
        )
    return settings, checkpoint


def _member(run: Run, train: dict[str, Any], assays: list[dict[str, Any]], named: Values) -> Member:
    from flywill.evaluation.assay import Assay
    from flywill.evaluation.planning import plan_assay, with_skills_listed

    drive_file = named_drive_file(named)
    settings, checkpoint = _checked_run(run, train, drive_file)
    decisions = max(0, settings.decisions - (checkpoint.decisions if checkpoint else 0))
    trained = checkpoint is not None and not decisions
    left_ms = _training_ms(settings, decisions)
    for assay in map(AssaySettings.parse, assays):
        kept = [0, *(mark for mark in MILESTONES if mark < settings.decisions), settings.decisions]
        if assay.at not in (None, *kept, *run.milestones()):
            raise FlywillError(f"there will be no policy at {assay.at}: choose from {kept}")
        if assay.skills is not None and drive_file is None:
            from flywill.agent.agent import outline  # loads torch

            assay = with_skills_listed(assay, outline(settings).skills)
        missing = assay.rollout_count
        if trained:
            with suppress(FlywillError):
                plan, count = plan_assay(run.policy_at(assay.at), assay)
                missing = len(set(range(count)) - set(Assay.planned(run, plan).finished()))
        left_ms += missing * assay.decisions * _BALL_MS
    name, finished = run.folder.path.name, trained and not left_ms
    return Member(name, str(run.folder), train, assays, settings, left_ms / 3.6e6, finished)
