"""A static inverse-square odour field, sensed by the palps and antennae."""

import numpy as np

from flywill.worlds.layout import SOURCE_HEIGHT_MM

ODOR_SENSORS = {
    "l_palp_odor": ("c_rostrum", (-0.15, 0.15, -0.15)),
    "r_palp_odor": ("c_rostrum", (-0.15, -0.15, -0.15)),
    "l_antenna_odor": ("l_funiculus", (0.02, 0, -0.10)),
    "r_antenna_odor": ("r_funiculus", (0.02, 0, -0.10)),
}
"""Each site's body segment and its offset there, in mm."""
_PALP_WEIGHT, _ANTENNA_WEIGHT = 0.1, 0.9


def smell(sensors_mm: np.ndarray, sources_mm: np.ndarray) -> np.ndarray:
    """Left and right intensity, from the sensors' (4, 3) and the sources' (n, 2) positions."""
    planar = np.square(sensors_mm[:, None, :2] - sources_mm).sum(axis=2)
    intensity = (1 / (planar + np.square(sensors_mm[:, 2:] - SOURCE_HEIGHT_MM))).sum(axis=1)
    return (_PALP_WEIGHT * intensity[:2] + _ANTENNA_WEIGHT * intensity[2:]).astype(np.float32)
