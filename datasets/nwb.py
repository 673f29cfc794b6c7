"""Read NWB files in the layout of DANDI 000727 (Brezovec et al. 2024)."""

from pathlib import Path

import h5py
import numpy as np

from flywill.datasets.imaging import Imaging, on_grid
from flywill.datasets.motion import BallMotion
from flywill.errors import FlywillError
from flywill.progress import Progress

_BALL = "processing/behavior/FicTrac/SpatialSeriesRotationDeltaLabFrame"
_BRAIN = "processing/ophys/TwoPhotonSeriesFunctionalGreenProcessed"
_VOLUMES_AT_ONCE = 256
_MOST_VALUES = 250_000_000


def read_nwb(path: Path, masks: np.ndarray | None) -> tuple[BallMotion, Imaging | None]:
    """Imaging is read only with `masks`, for the left and the right region."""
    if not h5py.is_hdf5(path):
        raise FlywillError("it is not an HDF5 file: download it again, or name another")
    with h5py.File(path) as file:
        ball = _series(file, _BALL, axes=2)
        ball_times_s = _times_s(ball)
        # Its `unit` and `conversion` claim metres, but the values are radians.
        motion = BallMotion(ball_times_s - ball_times_s[0], ball["data"][:])
        if masks is None:
            return motion, None
        brain = _series(file, _BRAIN, axes=4)
        times_s = _times_s(brain) - ball_times_s[0]
        period_s = np.diff(times_s).mean()
        if np.abs(times_s - times_s[0] - period_s * np.arange(len(times_s))).max() > period_s / 2:
            raise FlywillError("its volumes are not evenly timed: extract and resample them")
        left, right = _voxels(brain["data"], on_grid(masks, brain["data"].shape[1:]))
        return motion, Imaging(left, right, 1 / period_s, float(times_s[0]))


def _series(file: h5py.File, name: str, axes: int) -> h5py.Group:
    data = file.get(f"{name}/data")
    if data is None or data.ndim != axes or len(data) < 2:
        raise FlywillError(f"it has no {name} with {axes} axes: name a file of DANDI 000727")
    return file[name]


def _times_s(series: h5py.Group) -> np.ndarray:
    if "timestamps" in series:
        return series["timestamps"][:]
    start = series.get("starting_time")
    if start is None or "rate" not in start.attrs:
        raise FlywillError(f"{series.name} has neither timestamps nor a rate: add one of them")
    return start[()] + np.arange(len(series["data"])) / float(start.attrs["rate"])


def _voxels(data: h5py.Dataset, masks: np.ndarray) -> list[np.ndarray]:
    """The files are compressed a plane at a time, so only planes with a labelled voxel are read."""
    if len(data) * masks.sum() > _MOST_VALUES:
        raise FlywillError("the regions hold over 1 GB of its activity: label smaller ones")
    voxels = [np.empty((len(data), mask.sum()), np.float32) for mask in masks]
    ends = masks.sum((1, 2)).cumsum(1)
    chunk = data.chunks[0] if data.chunks else 1
    stride = chunk * max(1, _VOLUMES_AT_ONCE // chunk)
    planes = np.flatnonzero(masks.any((0, 1, 2)))
    with Progress(Path(data.file.filename).stem, len(planes), unit="planes") as progress:
        for plane in planes:
            for start in range(0, len(data), stride):
                volumes = slice(start, start + stride)
                images = data[volumes, :, :, plane]
                for side, mask, end in zip(voxels, masks[..., plane], ends[:, plane], strict=True):
                    side[volumes, end - mask.sum() : end] = images[:, mask]
            progress.advance(1)
    return voxels
