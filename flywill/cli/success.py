"""Play fresh episodes of the odour task, and count how many reach the source."""

from argparse import ArgumentParser
from typing import Any

import flywill
from flywill.cli.flags import add_flags, add_run
from flywill.cluster.session import ClusterChoice
from flywill.evaluation.settings import SuccessSettings


def configure(parser: ArgumentParser) -> None:
    add_run(parser)
    add_flags(parser, SuccessSettings, ClusterChoice)


def run(flags: dict[str, Any]) -> dict[str, Any]:
    return flywill.success(**flags)


def show(result: dict[str, Any]) -> str:
    low, high = result["interval_95"]
    endings = ", ".join(f"{count} {name}" for name, count in result["endings"].items() if count)
    actions = "greedy" if result["greedy"] else "sampled"
    return (
        f"success rate      {result['success_rate']:.0%} (95% interval {low:.0%} to {high:.0%})\n"
        f"mean return       {result['mean_return']:.1f}\n"
        f"closest approach  {result['mean_closest_mm']:.1f} mm on average\n"
        f"episodes          {result['episodes']} {actions}, {result['physics']} physics: {endings}"
    )
