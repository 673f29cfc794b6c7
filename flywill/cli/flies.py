"""Extract real flies into a folder, once, and count their turns. `flywill report` analyses it."""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli import turns
from flywill.cli.flags import add_flags
from flywill.evaluation.settings import FlySettings, TurnSettings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="FicTrac .dat, .nwb or .npz.")
    parser.add_argument("--out", metavar="FOLDER", default="flies", help="Default: flies.")
    add_flags(parser, FlySettings, TurnSettings)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.flies(*flags.pop("files"), **flags)


def show(result: dict[str, Any]) -> str:
    total = f"in all: {result['left']} left, {result['right']} right"
    return "\n".join([*map(turns.show, result["flies"]), total, f"stored in {result['folder']}"])
