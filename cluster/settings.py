"""A run's settings: every part's own, the presets, and how a user's values combine with them."""

from collections.abc import Mapping
from functools import reduce
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from flywill.actors.units import RolloutSettings
from flywill.cluster.cores import usable_cores
from flywill.drives import quick
from flywill.drives.own import DriveFile, names_a_file
from flywill.errors import FlywillError
from flywill.learners.settings import LearnerSettings
from flywill.schema import Seed
from flywill.storage.folder import Location
from flywill.storage.toml import read_toml
from flywill.worlds.settings import WorldSettings

type Values = Mapping[str, Any]

_MOST_DEFAULT_THREADS = 8
_MAY_CHANGE = ("decisions", "exact_after")


class RunSettings(LearnerSettings, WorldSettings):
    preset: Literal["quick", "paper", "smoke"] = "quick"
    """The defaults to start from: for a laptop, as published, or for tests."""
    seed: Seed = 0
    """Fixes the whole run."""
    decisions: Annotated[int, Field(ge=0, lt=10**12)] = 50_000_000
    """Stop at the first rollout that reaches this many. A larger number extends a run."""
    exact_after: Annotated[int, Field(ge=1, lt=10**12)] | None = None
    """Go on in exact physics once this many decisions are done. A run may gain it later."""
    grooming: str | None = None
    """A CSV recording to groom with, in place of the built-in cycle."""
    rollout: RolloutSettings = RolloutSettings()

    def has_turned_exact(self, decisions: int) -> bool:
        return self.exact_after is not None and decisions >= self.exact_after

    def to_values(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


PRESETS: dict[str, Values] = {
    "paper": {},
    "quick": {
        "decisions": 200_000,
        "physics": "fast",
        "rollout": {
            "episodes": quick.EPISODES,
            "episodes_per_unit": 2,
            "warmup_episodes": quick.WARMUP_EPISODES,
        },
        "skill_gain": 32,
        "ppo": {
            "epochs": 2,
            "minibatch_episodes": quick.MINIBATCH_EPISODES,
            "learning_rate": 1e-3,
            "eye_learning_rate": 0,  # at the others' rate, the fly is blind by 30,000 decisions
            "gamma": 0.5,
            "gae_lambda": 0,
            "value_weight": 0.1,
            "entropy_weight": 0.2,
            "target_kl": 0.1,
        },
        "drive_update": {"steps": 16},
    },
    "smoke": {
        "decisions": 32,
        "episode_decisions": 4,
        "rollout": {"episodes": 4, "episodes_per_unit": 2, "warmup_episodes": 4},
        "ppo": {"epochs": 2, "minibatch_episodes": 2},
        "drive_update": {"steps": 2},
    },
}


def merge(base: Values, changes: Values) -> dict[str, Any]:
    """`changes` over `base`, table by table."""
    merged = dict(base)
    for name, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        merged[name] = merge(base[name], value) if both_tables else value
    return merged


def given_values(config: Location | None, flags: Values) -> dict[str, Any]:
    """What the user asked for: flags over the file."""
    return merge({} if config is None else located(read_toml(config), config), located(flags))


def located(values: Values, config: Location | None = None) -> dict[str, Any]:
    """With a recording's path made absolute. In a file, it starts from that file's folder."""
    if not isinstance(recording := values.get("grooming"), str | Path):
        return dict(values)
    folder = Path() if config is None else Path(expanduser(config)).parent
    return {**values, "grooming": str(folder.absolute() / expanduser(recording))}


def named_drive_file(flags: Values) -> DriveFile | None:
    """Flags alone can name code to run. A file of settings may have come from anyone."""
    drive = flags.get("drive")
    return DriveFile.read(drive) if isinstance(drive, str) and names_a_file(drive) else None


def new_settings(given: Values, drive_file: DriveFile | None = None) -> RunSettings:
    """The settings of a new run, with nothing left to depend on the machine or a later default."""
    named = RunSettings.parse(given).with_drive_file(drive_file)
    drive = named.drive_class()
    threads = {"learner": {"threads": min(usable_cores(), _MOST_DEFAULT_THREADS)}}
    layers = threads, PRESETS[named.preset], drive.quick if named.preset == "quick" else {}, given
    settings = RunSettings.parse(reduce(merge, layers)).with_drive_file(drive_file)
    explicit = {
        "drive": drive_file.name if drive_file else settings.drive,
        "obstacles": settings.obstacle_range,
        "drive_options": _explicit_options(settings),
        "drive_update": {"batch_size": settings.drive_update.batch_size or drive.batch_size},
    }
    values = merge(settings.to_values() | {"drive_options": {}}, explicit)
    return RunSettings.parse(values).with_drive_file(drive_file)


def resumed_settings(
    saved: Values, given: Values, drive_file: DriveFile | None, where: object
) -> RunSettings:
    """A run's saved settings, of which only those about its future may change."""
    if drive_file:  # a drive's file may move, and change its name
        same_class = saved["drive"].endswith(f":{drive_file.class_name}")
        given = {**given, "drive": saved["drive"] if same_class else drive_file.name}
    wanted = RunSettings.parse(merge(saved, given)).with_drive_file(drive_file)
    wanted.drive_class()
    if wanted.drive == saved["drive"] and "drive_options" in given:
        wanted = wanted.model_copy(update={"drive_options": _explicit_options(wanted)})
    if difference := first_difference(saved, wanted.to_values()):
        name, was, now = difference
        raise FlywillError(
            f"{where} was started with {name} = {was}, not {now}: "
            "leave that setting out to resume, or choose another --out"
        )
    return wanted


def _explicit_options(settings: RunSettings) -> dict[str, Any]:
    """TOML has no None, so only a default can be that."""
    options = settings.parsed_options()
    for name, field in type(options).model_fields.items():
        if getattr(options, name) is None and field.default is not None:
            raise FlywillError(f"{name} cannot be None: give it a value, or leave it out")
    return options.model_dump(mode="json", exclude_none=True)


def first_difference(before: Values, after: Values) -> tuple[str, Any, Any] | None:
    """The first setting, of those that may not change, that is not the same in both."""
    for name in dict.fromkeys([*before, *after]):
        was, now = before.get(name), after.get(name)
        if isinstance(was, Mapping) and isinstance(now, Mapping):
            if inner := first_difference(was, now):
                return f"{name}.{inner[0]}", inner[1], inner[2]
        elif was != now and name not in _MAY_CHANGE:
            return name, was, now
    return None
