"""Write a video of the arena or the ball, with the eyes' view beside it. Needs OpenGL."""

from argparse import ArgumentParser
from operator import itemgetter
from typing import Any

import flywill
from flywill.cli.flags import add_flags, add_run
from flywill.evaluation.settings import VideoSettings

show = itemgetter("video")


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument("--out", metavar="FILE", help="Default: arena.mp4 or ball.mp4 in the run.")
    add_flags(parser, VideoSettings)


def run(flags: dict[str, Any]) -> dict[str, str]:
    return {"video": str(flywill.watch(**flags))}
