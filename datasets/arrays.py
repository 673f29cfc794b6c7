"""Read a fly that its user has extracted into a NumPy `.npz` file."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from flywill.datasets.imaging import Imaging
from flywill.datasets.motion import BallMotion
from flywill.errors import FlywillError

_MOST_BYTES = 3_000_000_000


def read_arrays(path: Path, with_imaging: bool) -> tuple[BallMotion, Imaging | None]:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise FlywillError("it holds over 3 GB: extract smaller regions")
    except BadZipFile:
        raise FlywillError("it is not an .npz file: write it with numpy.savez") from None

    with np.load(path, allow_pickle=False) as arrays:

        def numbers(name: str, axes: int, dtype: type = float) -> np.ndarray:
            try:
                values = arrays[name].astype(dtype, copy=False)
            except (BadZipFile, zlib.error):
                raise FlywillError(f"its array {name} is damaged: write the file again") from None
            except (KeyError, ValueError):
                raise FlywillError(f"it has no array of numbers named {name}: add it") from None
            if values.ndim != axes or not values.size:
                raise FlywillError(f"{name} has the shape {values.shape}: give it {axes} axes")
            return values

        def rate_hz(name: str) -> float:
            if not 0.1 <= (rate := float(numbers(name, 0))) <= 10_000:
                raise FlywillError(f"{name} is {rate:g}: give it in frames a second")
            return rate

        rotations = numbers("rotations_rad", 2)
        motion = BallMotion(np.arange(len(rotations)) / rate_hz("rate_hz"), rotations)
        if not with_imaging or not {"left", "right"} & {*arrays}:
            return motion, None
        left, right = (numbers(side, 2, np.float32) for side in ("left", "right"))
        if len(left) != len(right):
            raise FlywillError("left and right differ in length: give each as (volume, voxel)")
        start_s = float(numbers("imaging_start_s", 0)) if "imaging_start_s" in arrays else 0.0
        return motion, Imaging(left, right, rate_hz("imaging_rate_hz"), start_s)
