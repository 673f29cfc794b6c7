"""Write a static page on which people rate videos. It saves a CSV file that `compare` reads."""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.evaluation.physion.settings import StudySettings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("videos", metavar="FOLDER", help="Of .mp4 or .webm files.")
    parser.add_argument("--out", metavar="FILE", help="Default: study.html in that folder.")
    add_flags(parser, StudySettings)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.study(**flags)


def show(result: dict[str, Any]) -> str:
    return "{page}: each rater sees {trials} of {videos} videos".format_map(result)
