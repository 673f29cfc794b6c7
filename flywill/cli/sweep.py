"""Take drives, controls and seeds through training, assays and one report.

Run it again to go on. A failed member does not stop the others, and makes the exit status 1.
"""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_flags, nest
from flywill.cluster.session import DeviceChoice
from flywill.cluster.sweep_plan import SweepSettings

_FOR_EVERY_MEMBER = {
    "train.preset": "quick (the default), paper or smoke.",
    "train.decisions": "The budget of each member that trains (default: the preset's).",
    "assay.rollouts": "Of each member's assay (default: 9).",
    "assay.minutes": "Simulated minutes in each rollout (default: 30).",
    "actors": "Rollout actors of each member (default: a share of the cluster).",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="FILE", nargs="?", help="A TOML file; flags win over it.")
    parser.add_argument(
        "--out", metavar="FOLDER", default="runs/sweep", help="Default: runs/sweep."
    )
    add_flags(parser, SweepSettings)
    for name, text in _FOR_EVERY_MEMBER.items():
        flag = name.rpartition(".")[2]
        parser.add_argument(
            f"--{flag}", dest=name, metavar=flag.upper(), default=SUPPRESS, help=text
        )
    parser.add_argument(
        "--flies",
        metavar="FOLDER",
        nargs="+",
        action="extend",
        default=[],
        help="Real flies, for the report.",
    )
    parser.add_argument("--dry-run", action="store_true", help="Only estimate the core-hours.")
    add_flags(parser, DeviceChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.sweep(**nest(flags))


def show(sweep: dict[str, Any]) -> str:
    if sweep["report"] or sweep["failed"]:
        failures = [f"{name} failed: {why}" for name, why in sweep["failed"].items()]
        return "\n".join([*failures, sweep["report"] or "there is nothing to report on"])
    rows = [*sweep["members"], {"name": "in all", "core_hours": sweep["core_hours"]}]
    return "\n".join("{name:32}{core_hours:10,.1f} core-hours".format_map(row) for row in rows)


def failed(sweep: dict[str, Any]) -> bool:
    return bool(sweep["failed"])
