"""List the drives that `flywill train --drive` takes. With --json, their options too."""

from argparse import ArgumentParser
from typing import Any

import flywill

_COLUMNS = "name", "family", "skills", "source"


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run(flags: dict[str, Any]) -> list[dict[str, Any]]:
    return flywill.list_drives()


def show(drives: list[dict[str, Any]]) -> str:
    rows = [_COLUMNS, *([drive[column] for column in _COLUMNS] for drive in drives)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
