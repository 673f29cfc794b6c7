"""Compare runs and real flies on one offline page: turns, decoding and what it means."""

from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

import flywill
from flywill.cli.flags import add_flags
from flywill.cluster.session import ClusterChoice
from flywill.evaluation.settings import AnalysisSettings

show = itemgetter("report")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", metavar="RUN", nargs="+", help="Runs, `example`, or folders of flies."
    )
    parser.add_argument(
        "--out", metavar="FILE", help="Default: report.html in the run, or here for several runs."
    )
    add_flags(parser, AnalysisSettings, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, str]:
    return {"report": str(flywill.report(*flags.pop("runs"), **flags))}
