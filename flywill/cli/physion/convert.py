"""Pack Physion's trials into particles and object states. Finished ones are kept.

A damaged trial is named and skipped, and the exit status is then 1.
"""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cluster.session import ClusterChoice
from flywill.datasets.physion.settings import ConvertSettings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help="Folder, .tar.gz or .hdf5.")
    parser.add_argument("--out", metavar="SET", default="physion", help="Default: physion.")
    add_flags(parser, ConvertSettings, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.convert(*flags.pop("sources"), **flags)


def show(result: dict[str, Any]) -> str:
    lines = [
        "{folder}: {test} test stimuli, {train} training trials, {converted} new".format_map(result)
    ]
    if count := result["readout_files_passed_over"]:
        lines.append(f"{count} readout files are not needed, and were passed over")
    return "\n".join(lines + ["skipped {file}: {reason}".format_map(d) for d in result["damaged"]])


def failed(result: dict[str, Any]) -> bool:
    return bool(result["damaged"])
