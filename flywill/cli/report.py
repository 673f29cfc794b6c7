"""Write one offline HTML page: learning curves, paths, yaw traces, turn counts and bias."""

from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

import flywill
from flywill.cli.flags import add_flags
from flywill.evaluation.settings import TurnSettings

show = itemgetter("report")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("runs", metavar="RUN", nargs="+", help="The runs' folders.")
    parser.add_argument(
        "--out", metavar="FILE", help="Default: report.html in the run, or here for several runs."
    )
    add_flags(parser, TurnSettings)


def run(flags: dict[str, Any]) -> dict[str, str]:
    return {"report": str(flywill.report(*flags.pop("runs"), **flags))}
