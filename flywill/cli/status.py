"""Show how far a run has come, as of its latest checkpoint."""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_run


def configure(parser: ArgumentParser) -> None:
    add_run(parser)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.status(**flags)


def show(status: dict[str, Any]) -> str:
    return "\n".join(
        f"{name:17}{round(value, 1) if isinstance(value, float) else value}"
        for name, value in status.items()
        if value is not None
    )
