"""Write a report on a set's scores and, given ratings, on how well they predict them."""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cli.physion import add_set_and_model
from flywill.evaluation.physion.settings import CompareSettings


def configure(parser: ArgumentParser) -> None:
    add_set_and_model(parser, "Which of the set's models, if several have scores.")
    parser.add_argument(
        "--ratings",
        metavar="CSV",
        nargs="+",
        action="extend",
        default=[],
        help="Files of ratings, or their folder.",
    )
    parser.add_argument("--out", metavar="FILE", help="Default: report.html in the set.")
    add_flags(parser, CompareSettings)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.compare(**flags)


def show(result: dict[str, Any]) -> str:
    if "raters" not in result:
        return result["report"]
    counts = "{raters} raters, {ratings} ratings, {rated_stimuli} stimuli".format_map(result)
    excluded = (f"left out: {count} who {why}" for why, count in result["excluded_raters"].items())
    return "\n".join([counts, *excluded, result["report"]])
