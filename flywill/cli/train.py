"""Train a fly. Run the command again to resume, or with more --decisions to extend.

Flags win over --config, which wins over the preset. A few drives have defaults of their own
under quick.
"""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_flags, assignments, nest
from flywill.cli.status import show
from flywill.cluster.session import Placement
from flywill.cluster.settings import PRESETS, RunSettings

__all__ = ["configure", "run", "show"]


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [--drive DRIVE] [--preset PRESET] [--decisions N] [--out RUN] [...]"
    parser.add_argument(
        "--out", metavar="RUN", help="The run's folder (default: runs/DRIVE-PRESET-seedSEED)."
    )
    parser.add_argument("--config", metavar="FILE", help="A TOML file of the settings below.")
    add_flags(
        parser.add_argument_group("settings, saved with the run"),
        RunSettings,
        quick=PRESETS["quick"],
    )
    add_flags(parser.add_argument_group("where it runs, which may change"), Placement)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    if "drive_options" in flags:
        flags["drive_options"] = assignments(flags["drive_options"])
    return flywill.train(**nest(flags))
