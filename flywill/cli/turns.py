"""Count the turns of a real fly, from a FicTrac .dat, an NWB or an .npz file."""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_flags
from flywill.evaluation.settings import BallSettings, TurnSettings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="One fly's recording.")
    add_flags(parser, BallSettings, TurnSettings)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.turns(**flags)


def show(fly: dict[str, Any]) -> str:
    bias = f"undefined ({fly['why_undefined']})" if fly["bias"] is None else f"{fly['bias']:+.2f}"
    return (
        f"{fly['fly']}: {fly['left']} left, {fly['right']} right, bias {bias}; "
        f"{fly['seconds']:g} s, less {fly['trim_s']:g} s at each end"
    )
