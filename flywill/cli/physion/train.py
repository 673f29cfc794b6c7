"""Train three world models and RND's predictor. Run the command again to resume."""

from argparse import ArgumentParser
from typing import Any

from flywill import physion
from flywill.cli.flags import add_flags
from flywill.cli.physion import add_set_and_model
from flywill.cluster.session import DeviceChoice
from flywill.learners.physion.settings import PRESETS, WorldModelSettings


def configure(parser: ArgumentParser) -> None:
    add_set_and_model(parser, "A name for this training (default: main).")
    add_flags(parser, DeviceChoice)
    add_flags(parser, WorldModelSettings, quick=PRESETS["quick"])


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return physion.train(**flags)


def show(result: dict[str, Any]) -> str:
    losses = ", ".join(f"{name} {loss:.3g}" for name, loss in result["validation_losses"].items())
    return f"{result['model']}: {result['steps']:,} steps; validation losses: {losses}"
