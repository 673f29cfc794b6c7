"""All the features of a cohort's turns, from one pass over its recordings."""

from collections import defaultdict

import numpy as np

from flywill.errors import FlywillError
from flywill.evaluation.events import WINDOWS, Events, Signal, behaviour
from flywill.evaluation.nulls import can_be_shifted
from flywill.evaluation.recording import Recording
from flywill.evaluation.turns import Turns

BEHAVIOUR, PROPRIOCEPTION = "behaviour", "proprioception"
_WIDEST_FOR_RIDGE = 512
_POOLED_WIDTH = 256


class Cohort:
    def __init__(self, recordings: list[Recording], turns: list[Turns]) -> None:
        self.peaks = Events.of(recordings, turns, merged=False)
        long_enough = np.array([can_be_shifted(recording) for recording in recordings])
        kinds = {"peaks": self.peaks, "merged": Events.of(recordings, turns, merged=True)}
        self.kinds = {name: e.take(long_enough[e.individual]) for name, e in kinds.items()}
        """The turns that the held-out decoders use."""
        self.constant: set[str] = set()
        """The features that are the same at all times, in all individuals."""
        self.layers, self.main_layer = recordings[0].layers, recordings[0].main_layer
        self.controls = (PROPRIOCEPTION, BEHAVIOUR) if recordings[0].is_agent else (BEHAVIOUR,)
        self.signals: dict[str, list[Signal]] = defaultdict(list)
        """Of behaviour and the main layer, for the held-out decoders."""
        self.published: dict[tuple[str, str], np.ndarray] = {}
        """By name and window: a row for each peak."""
        self.centred_before: dict[str, np.ndarray] = {}
        """By layer: the same before the peak, less each individual's mean."""
        for name in (*self.layers, *self.controls):
            self._extract(name, recordings)

    def _extract(self, name: str, recordings: list[Recording]) -> None:
        rows, centred = defaultdict(list), []
        extremes: list[np.ndarray] = []
        for index, recording in enumerate(recordings):
            if name == BEHAVIOUR:
                signal = narrow = behaviour(recording)
            else:
                times_s, activity = recording.timed_activity(name)
                signal = narrow = Signal(times_s, activity)
                if activity.shape[1] > _WIDEST_FOR_RIDGE:
                    narrow = Signal(times_s, _narrowed(activity))
            times_s = self.peaks.times_of(index)
            for window_name, window in WINDOWS.items():
                rows[window_name].append(signal.around(times_s, window))
            if rows["before"][-1].shape[1] != rows["before"][0].shape[1]:
                raise FlywillError(
                    f"{recording.name} and {recordings[0].name} differ in their number of voxels: "
                    "extract all flies on one grid"
                )
            held_out_s = self.kinds["peaks"].times_of(index)
            centred.append(narrow.around(held_out_s, WINDOWS["before"]) - narrow.mean)
            extremes += narrow.extremes
            if name in (BEHAVIOUR, self.main_layer):
                self.signals[name].append(narrow)
            del signal  # a real fly's is 640 MB
        if np.allclose(extremes, extremes[0], atol=1e-12):
            self.constant.add(name)
        self.published |= {(name, window): np.concatenate(parts) for window, parts in rows.items()}
        if name in self.layers:
            self.centred_before[name] = np.concatenate(centred, dtype=np.float32)


def _narrowed(activity: np.ndarray) -> np.ndarray:
    """A brain region's thousands of voxels become the sums of 256 runs of neighbours."""
    starts = np.linspace(0, activity.shape[1], _POOLED_WIDTH, endpoint=False).astype(int)
    return np.add.reduceat(activity, starts, axis=1)
