"""Synthetic walks, as the files of real flies."""

from datetime import UTC, datetime

import numpy as np
import pynwb

RATE_HZ = 1.8797144
SHAPE = 8, 6, 4


def rotations(recording):
    spins = (
        recording.lateral_mm_s / 4.5,
        recording.forward_mm_s / 4.5,
        np.radians(recording.yaw_deg_s),
    )
    return np.stack(spins, 1) / 50


def write_nwb(path, walk, volumes, timing=None):
    nwb = pynwb.NWBFile("synthetic", path.stem, datetime(2020, 1, 1, tzinfo=UTC))
    ball = pynwb.behavior.SpatialSeries(
        name="SpatialSeriesRotationDeltaLabFrame",
        data=rotations(walk),
        conversion=0.0045,
        rate=50.0,
    )
    tracker = pynwb.behavior.Position(name="FicTrac", spatial_series=ball)
    nwb.create_processing_module("behavior", "").add(tracker)
    brain = pynwb.TimeSeries(
        name="TwoPhotonSeriesFunctionalGreenProcessed",
        data=pynwb.H5DataIO(volumes, chunks=(54, *SHAPE[:2], 1), compression="gzip"),
        unit="n.a.",
        **timing or {"rate": RATE_HZ},
    )
    nwb.create_processing_module("ophys", "").add(brain)
    with pynwb.NWBHDF5IO(path, "w") as file:
        file.write(nwb)
    return path


def write_fictrac(path, walk):
    rows = np.zeros((len(walk.times_s), 23))
    rows[:, 0], rows[:, 5:8], rows[:, 21] = (
        np.arange(len(rows)),
        rotations(walk),
        1000 * walk.times_s,
    )
    rows[:, 18] = np.hypot(rows[:, 5], rows[:, 6])
    np.savetxt(path, rows, "%.10g", ", ")
