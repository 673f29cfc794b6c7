"""The voxels of a brain region in both hemispheres, and the label volume that marks them."""

import zlib
from pathlib import Path
from typing import NamedTuple

import nibabel
import numpy as np

from flywill.errors import FlywillError

# A surface, such as a .gii file, loads but has no `dataobj`.
_UNREADABLE = nibabel.filebasedimages.ImageFileError, AttributeError, EOFError, OSError, zlib.error


class Imaging(NamedTuple):
    left: np.ndarray
    """(volume, voxel)."""
    right: np.ndarray
    rate_hz: float
    start_s: float
    """When the first volume began, on the clock of the ball's recording."""


def read_regions(path: Path, labels: tuple[int, int]) -> np.ndarray:
    """A mask for each label, from a NIfTI volume."""
    try:
        volume = np.asanyarray(nibabel.load(path).dataobj).squeeze()  # type: ignore[attr-defined]
    except _UNREADABLE as error:
        raise FlywillError(f"cannot read {path} ({error}): name a NIfTI label volume") from None
    if volume.ndim != 3:
        raise FlywillError(f"{path} has {volume.ndim} axes: name a volume of labels, with three")
    masks = np.stack([volume == label for label in labels])
    for label, mask in zip(labels, masks, strict=True):
        if not mask.any():
            raise FlywillError(f"no voxel of {path} has the label {label}: check --regions")
    return masks


def on_grid(masks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """By nearest voxel, on another grid that spans the same space."""
    picks = [
        ((np.arange(target) + 0.5) * source / target).astype(int)
        for source, target in zip(masks.shape[1:], shape, strict=True)
    ]
    return masks[:, *np.ix_(*picks)]
