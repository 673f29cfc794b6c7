"""Figures with their targets, and how time and memory are taken."""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    goal: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


def timed_ms(function: Callable[..., Any], *arguments: Any) -> float:
    began_s = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - began_s)


def peak_gb() -> float:
    """Of this process."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e9 if sys.platform == "darwin" else 1e6)
