"""What Physion's file and folder names say about a trial."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

Split = Literal["test", "train"]
Scenario = Literal["collide", "contain", "dominoes", "drape", "drop", "link", "roll", "support"]
SCENARIOS = get_args(Scenario)

_ID_PREFIXES_AND_ALIASES = {
    "collide": ("pilot_it2_collision_", "collision"),
    "contain": ("pilot-containment-", "containment"),
    "dominoes": ("pilot_dominoes_",),
    "drape": (r"test1\d_", "clothiness", "clothsagging"),
    "drop": ("pilot_it2_drop_",),
    "link": ("pilot_linking_", "linking"),
    "roll": ("pilot_it2_rollingsliding_", "rollingsliding", "rollslide"),
    "support": ("pilot_towers_", "towers"),
}
PRIMITIVES = frozenset(
    {"bowl", "cone", "cube", "cylinder", "dumbbell", "octahedron", "pentagon", "pipe", "platonic"}
    | {"pyramid", "sphere", "torus", "triangular_prism"}
)
CLOTH, RAMP = "cloth_square", "ramp_with_platform_30"
VIDEO_SUFFIXES = ".mp4", ".webm"


def stimulus_id(name: str) -> str:
    """The same for a trial's files, videos and addresses, and for its name in raw records."""
    name = re.sub(r"""^b(['"])(.*)\1$""", r"\2", name.strip())
    name = re.split(r"[/\\]", name)[-1]
    name = re.sub(r"(?i)(_img|_map)?(\.(hdf5|h5|mp4|webm|png))?$", "", name, count=1)
    return re.sub(r"(?i)-redyellow(?=_\d{4}$)", "", name)


def is_recoloured(path: str) -> bool:
    """Each test stimulus has a second file, with its two main objects in red and yellow."""
    return any("-redyellow" in part.lower() for part in re.split(r"[/\\]", path)[-2:])


def stimulus_key(scenario: str, stimulus: str) -> str:
    """Under which a set files it, so that listing the folder says enough."""
    return f"{scenario}.{stimulus}"


def scenario_of(stimulus: str, folders: Iterable[str]) -> str | None:
    """By the ID's prefix, or else by the nearest folder or archive that names one."""
    for scenario, (prefix, *_) in _ID_PREFIXES_AND_ALIASES.items():
        if re.match(f"{prefix}|generated_{scenario}_", stimulus.lower()):
            return scenario
    for folder in folders:
        for scenario, (_, *aliases) in _ID_PREFIXES_AND_ALIASES.items():
            if {scenario, *aliases} & set(_words(folder)):
                return scenario
    return None


def split_of(folders: Iterable[str]) -> Split | Literal["readout"] | None:
    """By the nearest folder or archive that says so in words."""
    for folder in folders:
        words = set(_words(folder)) - {"tar", "gz", "tgz"}
        if "readout" in words:
            return "readout"
        if "training" in words or words == {"train"}:
            return "train"
        if words & {"testing", "physiontesthdf5"} or words == {"test"}:
            return "test"
    return None


def _words(name: str) -> list[str]:
    return re.split(r"[^a-z0-9]+", name.lower())
