"""List the drives that `flywill train --drive` takes."""

from argparse import ArgumentParser
from typing import Any

from flywill.drives.registry import DRIVES, drive_class


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run(flags: dict[str, Any]) -> list[dict[str, str]]:
    classes = {name: drive_class(name) for name in DRIVES}
    return [{"name": name, "family": c.family, "source": c.source} for name, c in classes.items()]


def show(drives: list[dict[str, str]]) -> str:
    return "\n".join(f"{d['name']:8}{d['family']:12}{d['source']}" for d in drives)
