"""Record a policy on the tethered ball and count its turns. Finished rollouts are kept."""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_flags, add_run
from flywill.cluster.session import ClusterChoice
from flywill.evaluation.settings import AssaySettings, TurnSettings


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_flags(parser, AssaySettings, TurnSettings, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.assay(**flags)


def show(assay: dict[str, Any]) -> str:
    lines = [assay["assay"], "rollout  skill   left  right  divergences  bias"]
    for row in assay["rollouts"]:
        skill = "-" if row["skill"] is None else row["skill"]
        bias = (
            f"undefined: {row['why_undefined']}" if row["bias"] is None else f"{row['bias']:+.2f}"
        )
        lines.append(
            f"{row['rollout']:7}{skill:>7}{row['left']:7}{row['right']:7}"
            f"{row['divergences']:13}  {bias}"
        )
    return "\n".join(lines)
