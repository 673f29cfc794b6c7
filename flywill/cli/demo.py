"""Train a DIAYN fly briefly, put it on the ball and write a report: about three minutes."""

from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

import flywill
from flywill.cli.flags import add_flags
from flywill.cluster.session import ClusterChoice

show = itemgetter("report")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="RUN", default="runs/demo", help="Default: runs/demo.")
    add_flags(parser, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, str]:
    return {"report": str(flywill.demo(**flags))}
