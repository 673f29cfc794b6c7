"""Train simulated flies on intrinsic drives and compare them with real flies."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

from flywill.errors import FlywillError

if TYPE_CHECKING:
    from flywill.api import *

__all__ = [
    "FlywillError",
    "analyse",
    "assay",
    "demo",
    "flies",
    "list_drives",
    "load_assay",
    "load_flies",
    "report",
    "status",
    "success",
    "sweep",
    "train",
    "turns",
    "watch",
]

gymnasium.register("flywill/Arena-v0", "flywill.worlds.environments:ArenaEnv")
gymnasium.register("flywill/OdorSeeking-v0", "flywill.worlds.environments:OdorSeekingEnv")
gymnasium.register("flywill/Ball-v0", "flywill.worlds.environments:BallEnv")


def __getattr__(name: str) -> Any:
    # Deferred, so that `flywill --help` and Gymnasium users do not wait for the rest.
    if name in __all__:
        return getattr(import_module("flywill.api"), name)
    if name == "physion":
        return import_module("flywill.physion")
    raise AttributeError(f"module 'flywill' has no attribute {name!r}")
