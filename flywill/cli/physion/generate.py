"""Simulate trials in MuJoCo, and write them in Physion's schema. Finished ones are kept."""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cluster.session import ClusterChoice
from flywill.datasets.physion.settings import GenerateSettings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FOLDER", default="trials", help="Default: trials.")
    add_flags(parser, GenerateSettings, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.generate(**flags)


def show(result: dict[str, Any]) -> str:
    return "{trials} generated trials in {folder}, {new} of them new".format_map(result)
