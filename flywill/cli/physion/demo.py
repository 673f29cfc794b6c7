"""Generate a few trials, train narrow world models, score, and write a report. No ratings."""

from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cluster.session import ClusterChoice

show = itemgetter("report")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="FOLDER", default="physion-demo", help="Default: physion-demo."
    )
    add_flags(parser, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.demo(**flags)
