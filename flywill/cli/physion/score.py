"""Score the test stimuli with every reward function. Finished ones are kept."""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cli.physion import add_set_and_model
from flywill.cluster.session import DeviceChoice
from flywill.evaluation.physion.settings import ScoreSettings


def configure(parser: ArgumentParser) -> None:
    add_set_and_model(parser, "Which of the set's models (default: the only one, or main).")
    parser.add_argument(
        "--weights",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="One to three DPINet checkpoints of your own, to keep as --model (default: own).",
    )
    add_flags(parser, ScoreSettings, DeviceChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.score(**flags)


def show(result: dict[str, Any]) -> str:
    return "{scores}: {stimuli} stimuli, {new} of them new".format_map(result)
