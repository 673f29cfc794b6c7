"""Where FlyGym's ommatidia look, and where they land in the policy's 32 x 32 images."""

from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np

from flywill.worlds.interface import OMMATIDIA_PER_EYE

IMAGE_SIDE = 32
VISION_SHAPE = (2, 2, IMAGE_SIDE, IMAGE_SIDE)
_ROWS, _COLUMNS = 512, 450
_FIELD_OF_VIEW_DEG = 157
_FISHEYE_ZOOM, _FISHEYE_DISTORTION = 2.72, 3.8


class Retina(NamedTuple):
    """The 623 of an eye's 721 ommatidia that the policy's image keeps."""

    owners: np.ndarray
    """(512, 450): the ommatidium that owns each lattice pixel, or -1."""
    channels: np.ndarray
    """Per ommatidium: 0 if it reads green (yellow type), 1 if blue (pale type)."""
    image_sources: np.ndarray
    """(2, 32, 32): the ommatidium that each cell copies, or 623 where the cell stays dark."""


@cache
def retina() -> Retina:
    # Read from the file, because importing FlyGym would cost a learner seconds.
    path = distribution("flygym").locate_file("flygym/assets/model/neuromechfly/compound_eye.npz")
    with np.load(str(path)) as eye:
        ids, pale = eye["ommatidia_id_map"].astype(int), eye["pale_mask"].astype(int)
    centres = 2 * np.arange(IMAGE_SIDE) + 1
    grid = np.ix_(centres * _ROWS // (2 * IMAGE_SIDE), centres * _COLUMNS // (2 * IMAGE_SIDE))
    kept = np.setdiff1d(ids[grid], [0])
    index_of_id = np.full(ids.max() + 1, -1)
    index_of_id[kept] = np.arange(len(kept))
    owners, channels = index_of_id[ids], pale[kept - 1]
    cells = owners[grid]
    live = (cells >= 0) & (channels[cells] == np.arange(2)[:, None, None])
    return Retina(owners, channels, np.where(live, cells, OMMATIDIA_PER_EYE))


def to_images(ommatidia: np.ndarray) -> np.ndarray:
    """uint8 (eye, 623) to float32 (eye, channel, row, column) in [0, 1]."""
    padded = np.pad(ommatidia, ((0, 0), (0, 1))).astype(np.float32) / 255
    return padded[:, retina().image_sources]


def sample_rays(rays_per_ommatidium: int) -> tuple[np.ndarray, np.ndarray]:
    """Unit directions (623, rays, 3) in the camera's frame, and weights (623, rays).

    Each ommatidium is cut into equal sectors, and a ray stands for the pixels of one sector.
    Pixels that the fisheye maps outside the camera's image are dark, so they carry no weight.
    """
    rows, columns = np.nonzero(retina().owners >= 0)
    owners = retina().owners[rows, columns]
    sizes = np.bincount(owners)
    offsets = [axis - (np.bincount(owners, axis) / sizes)[owners] for axis in (rows, columns)]
    # The quarter-sector twist keeps any two rays off one horizontal or vertical edge.
    turns = np.arctan2(*offsets) / (2 * np.pi)
    sectors = np.floor(turns * rays_per_ommatidium + 0.25).astype(int) % rays_per_ommatidium

    a, b = (2 * rows / _ROWS - 1) / _FISHEYE_ZOOM, (2 * columns / _COLUMNS - 1) / _FISHEYE_ZOOM
    squeeze = 1 - _FISHEYE_DISTORTION * (a**2 + b**2) + 1e-6
    down, right = a / squeeze, b / squeeze
    lit = (np.abs(down) < 1) & (np.abs(right) < 1)
    half_height = np.tan(np.radians(_FIELD_OF_VIEW_DEG / 2))
    pixels = np.stack(
        [right * half_height * _COLUMNS / _ROWS, -down * half_height, -np.ones_like(down)], axis=1
    )
    pixels /= np.linalg.norm(pixels, axis=1, keepdims=True)

    directions = np.zeros((OMMATIDIA_PER_EYE, rays_per_ommatidium, 3))
    weights = np.zeros(directions.shape[:2])
    np.add.at(directions, (owners, sectors), pixels)
    np.add.at(weights, (owners, sectors), lit / sizes[owners])
    return directions / np.linalg.norm(directions, axis=2, keepdims=True), weights
