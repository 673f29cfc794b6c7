"""The checks that a fast model must pass against exact physics, on the same trials."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from calibration.trials import Motion, Purpose, Scene, play_on_all_cores
from flywill.worlds.fast import FAST
from flywill.worlds.interface import JOINT_ANGLES, JOINT_VELOCITIES, Ending, Primitive

_BLOCKED_BELOW_MM_S = 7  # half the speed of a free walk
_CAUGHT_WITHIN_MM = 1.5
_STANDARD_ERRORS = 1.96


class Check(NamedTuple):
    name: str
    value: float
    low: float = -np.inf
    high: float = np.inf
    exact: float = np.nan
    """The same measure in exact physics, where there is one."""

    @property
    def passed(self) -> bool:
        return bool(self.low <= self.value <= self.high)


def gate(trials: Mapping[Scene, int]) -> Iterator[Check]:
    """Every check on the shipped model's motion."""
    for scene, count in trials.items():
        both = [play_on_all_cores(model, Purpose.GATE, count, scene) for model in (None, FAST)]
        checks = list((gait_checks if scene == Scene.OPEN_FLOOR else obstacle_checks)(*both))
        if scene == Scene.GRAZE:
            checks.append(_paired_check("swing, deg/s", *map(swings_deg_s, both)))
        for check in (*checks, *mishap_checks(*both)):
            yield check._replace(name=f"{scene.name.lower()}: {check.name}")


def gait_checks(exact: Motion, fast: Motion) -> Iterator[Check]:
    """For trials on an open floor: among obstacles, two runs of one model part ways too."""
    yield from mean_checks(exact, fast)
    both = shared_decisions(exact, fast)
    previous = np.pad(exact.actions, ((0, 0), (1, 0)), constant_values=len(Primitive))[:, :-1]
    pairs = np.unique((previous * len(Primitive) + exact.actions)[both], return_inverse=True)[1]
    for measure, least in (("yaw_deg_s", 0.9), ("forward_mm_s", 0.85)):
        truth, model = getattr(exact, measure)[both], getattr(fast, measure)[both]
        table = (np.bincount(pairs, truth) / np.bincount(pairs))[pairs]
        correlation, by_table = np.corrcoef([truth, model, table])[0, 1:]
        yield Check(f"{measure} per decision, correlation", correlation, low=least)
        yield Check(f"{measure} per decision, against a table of means", correlation, low=by_table)

    shifts, ratios = proprioception_differences(exact, fast)
    yield Check(
        "worst joint angle's mean, in exact spreads", abs(shifts[JOINT_ANGLES]).max(), high=0.25
    )
    worst_spread = abs(ratios[JOINT_ANGLES] - 1).max()
    yield Check("worst joint angle's spread, in exact spreads", worst_spread, high=0.25)
    worst_factor = np.maximum(ratios, 1 / ratios)[JOINT_VELOCITIES].max()
    yield Check("worst joint velocity's spread, factor", worst_factor, high=1.5)


def mean_checks(exact: Motion, fast: Motion) -> Iterator[Check]:
    both = shared_decisions(exact, fast)
    for primitive in Primitive:
        chosen, name = both & (exact.actions == primitive), primitive.name.lower()
        for measure in ("forward_mm_s", "yaw_deg_s"):
            truth, value = (getattr(motion, measure)[chosen].mean() for motion in (exact, fast))
            slack = 0.7 if measure == "forward_mm_s" else max(0.1 * abs(truth), 15)
            yield Check(f"{name}, mean {measure}", value, truth - slack, truth + slack, truth)


def proprioception_differences(exact: Motion, fast: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Per term: the shift of its mean in exact spreads, and the ratio of its spreads."""
    both = shared_decisions(exact, fast)
    truth, model = exact.proprioception[both], fast.proprioception[both]
    return (model.mean(0) - truth.mean(0)) / truth.std(0), model.std(0) / truth.std(0)


def mishap_checks(exact: Motion, fast: Motion) -> Iterator[Check]:
    mishaps = {
        "flip": lambda motion: motion.flipped,
        "end early": lambda motion: motion.endings != Ending.TIME_LIMIT,
        "diverge": lambda motion: motion.endings == Ending.DIVERGED,
    }
    for name, happened in mishaps.items():
        yield _paired_check(f"trials that {name}", happened(exact), happened(fast))._replace(
            low=-np.inf
        )


def obstacle_checks(exact: Motion, fast: Motion) -> Iterator[Check]:
    yield _paired_check("forward decisions blocked", blocked_shares(exact), blocked_shares(fast))
    yield _paired_check("trials that end free of them", exact.ended_free, fast.ended_free)


def blocked_shares(motion: Motion) -> np.ndarray:
    """Per trial: of the forward decisions that follow another, the share that get nowhere."""
    return _mean_while_walking_on(motion, motion.forward_mm_s < _BLOCKED_BELOW_MM_S)


def swings_deg_s(motion: Motion) -> np.ndarray:
    """Per trial: how fast those decisions turn the fly while its legs are caught from one side."""
    beside = (motion.clearance_mm > 0) & (motion.clearance_mm < _CAUGHT_WITHIN_MM)
    return _mean_while_walking_on(motion, np.where(beside, abs(motion.yaw_deg_s), 0))


def _mean_while_walking_on(motion: Motion, measure: np.ndarray) -> np.ndarray:
    forward = (motion.actions == Primitive.FORWARD) & np.isfinite(motion.forward_mm_s)
    walking_on = forward[:, 1:] & forward[:, :-1]
    return (measure[:, 1:] * walking_on).sum(1) / walking_on.sum(1).clip(1)


def shared_decisions(exact: Motion, fast: Motion) -> np.ndarray:
    return np.isfinite(exact.yaw_deg_s + fast.yaw_deg_s)


def _paired_check(name: str, exact: np.ndarray, fast: np.ndarray) -> Check:
    """Whether the means of one number per trial agree within sampling error."""
    differences = fast.astype(float) - exact
    slack = _STANDARD_ERRORS * differences.std(ddof=1) / np.sqrt(len(differences))
    return Check(name, fast.mean(), exact.mean() - slack, exact.mean() + slack, exact.mean())
