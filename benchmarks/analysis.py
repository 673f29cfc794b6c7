"""The analysis of a synthetic assay of nine half hours and 4,000 turns, and of ten times as many.

Its layers have their real widths, and are mixed from 16 slow sources. Making them is timed too, in
place of reading them.
"""

from collections.abc import Iterator

from benchmarks.measure import Figure, peak_gb, timed_ms
from flywill.cluster.fan_out import fan_out
from flywill.cluster.session import ray_session
from flywill.evaluation.analysis import analyse
from flywill.evaluation.recording import Recording
from flywill.evaluation.settings import AnalysisSettings
from tests.support.cohorts import SMALL, cohort

_WIDTHS = dict(zip(SMALL, (360, 256, 256, 128, 128, 1, 100), strict=True))


def figures() -> Iterator[Figure]:
    with ray_session("local"):
        plain_s = _seconds(_rollouts(9), nulls=0)
        yield Figure("All but the nulls, 9 x 30 minutes", plain_s, "s", at_most=60)
        yield Figure("  with 199 nulls", _seconds(_rollouts(9), nulls=199), "s", at_most=600)
        yield Figure("  the driver's peak memory", usual_gb := peak_gb(), "GB")
        larger = _seconds(_rollouts(90), nulls=0) / plain_s
        yield Figure("Ten times the rollouts: time", larger, "x", at_most=12)
        yield Figure("  the driver's peak memory", peak_gb() / usual_gb, "x", at_most=12)


def _rollouts(count: int) -> list[Recording]:
    return cohort(count, minutes=30, gap_s=3.86, widths=_WIDTHS)


def _seconds(recordings: list[Recording], nulls: int) -> float:
    return timed_ms(analyse, recordings, AnalysisSettings(nulls=nulls), fan_out) / 1000
