"""From a real fly's file, of any kind that we read, to velocities and imaging."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from flywill.datasets.arrays import read_arrays
from flywill.datasets.fictrac import read_fictrac
from flywill.datasets.imaging import Imaging
from flywill.datasets.motion import LONGEST_S, BallMotion
from flywill.datasets.nwb import read_nwb
from flywill.errors import FlywillError
from flywill.evaluation.recording import SMOOTHING_SAMPLES
from flywill.evaluation.settings import BallSettings
from flywill.worlds.interface import SAMPLE_RATE_HZ

# For each axis that may be forward: the ball's spin about x and y, to forward and leftward.
_AXES = {
    "y": [[0, 1], [1, 0]],
    "-y": [[0, -1], [-1, 0]],
    "x": [[1, 0], [0, -1]],
    "-x": [[-1, 0], [0, 1]],
}
_ASTRAY_ABOVE_MM_S = 1


class Fly(NamedTuple):
    velocities: np.ndarray
    """Forward, lateral and yaw, a row each, as in a `Recording`."""
    imaging: Imaging | None
    warnings: list[str]


def read_fly(
    path: Path, ball: BallSettings, masks: np.ndarray | None = None, with_imaging: bool = True
) -> Fly:
    if ball.radius_mm is None:
        raise FlywillError("recordings do not hold the ball's radius: give --radius-mm")
    try:
        motion, imaging, warnings = _read(path, ball, masks, with_imaging)
        _check(motion, imaging)
    except (FlywillError, OSError) as error:
        cause = f"{error.strerror or error}: check it" if isinstance(error, OSError) else error
        raise FlywillError(f"cannot use {path}: {cause}") from None

    spin = motion.spin_rad_s(SAMPLE_RATE_HZ).T
    forward, lateral = ball.radius_mm * np.array(_AXES[ball.forward_axis]) @ spin[:2]
    best = max(_AXES, key=lambda axis: np.dot(_AXES[axis][0], spin[:2].mean(1)))
    if best != ball.forward_axis and max(abs(lateral.mean()), -forward.mean()) > _ASTRAY_ABOVE_MM_S:
        warnings.append(
            f"the fly moves mostly sideways or backwards: its rig may need --forward-axis={best}"
        )
    return Fly(np.stack([forward, lateral, np.degrees(spin[2])]), imaging, warnings)


def _read(
    path: Path, ball: BallSettings, masks: np.ndarray | None, with_imaging: bool
) -> tuple[BallMotion, Imaging | None, list[str]]:
    path.open("rb").close()  # so that every kind reports a wrong path alike
    suffix = path.suffix.lower()
    if suffix not in (".nwb", ".npz"):
        motion, warnings = read_fictrac(path, ball.rate_hz)
        return motion, None, warnings
    if ball.rate_hz is not None:
        raise FlywillError("it holds its own frame rate: leave out --rate-hz")
    if suffix == ".npz":
        return *read_arrays(path, with_imaging), []
    return *read_nwb(path, masks), []


def _check(motion: BallMotion, imaging: Imaging | None) -> None:
    if motion.rotations_rad.shape != (len(motion.times_s), 3):
        raise FlywillError("its rotations are not (frame, 3): give FicTrac's columns 6 to 8")
    if not np.isfinite(motion.rotations_rad).all() or not (np.diff(motion.times_s) > 0).all():
        raise FlywillError("the ball's frames have gaps or are out of order: mend or cut them")
    if not SMOOTHING_SAMPLES / SAMPLE_RATE_HZ <= motion.times_s[-1] <= LONGEST_S:
        raise FlywillError(f"it lasts {motion.times_s[-1]:g} s: name one of 0.5 s to 48 hours")
    if imaging and not (np.isfinite(imaging.left).all() and np.isfinite(imaging.right).all()):
        raise FlywillError("its imaging has values that are not finite: leave those voxels out")
