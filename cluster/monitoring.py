"""A run's figures as Ray metrics. Prometheus knows each as `ray_flywill_NAME`."""

import threading
from typing import Self

from ray.util.metrics import Gauge

from flywill.storage.run import Metrics

GAUGES = {
    "decisions": ("Decisions learnt from so far.", ()),
    "decisions_per_second": ("Over the last rollout, learning included.", ()),
    "stage_seconds": ("Of the last rollout.", ("stage",)),
    "reward": ("The mean per decision of the last rollout.", ()),
    "loss": ("The mean over the last update.", ("of",)),
    "live_actors": ("Rollout actors that have answered.", ()),
    "replayed_units": ("Units that this command has had to play again.", ()),
    "physics_failures": (
        "Divergences in the run's training, or in this assay command.",
        ("stage",),
    ),
}
_REPEAT_EVERY_S = 0.5
_LOSSES = {"drive": "drive/loss", "policy": "ppo/policy_loss", "value": "ppo/value_loss"}


class Monitor:
    """Ray forgets a gauge once it has been read, so within the block all keep being set."""

    def __init__(self, run_name: str) -> None:
        self._gauges = {
            name: Gauge(f"flywill_{name}", text, ("run", *tags)).set_default_tags({"run": run_name})
            for name, (text, tags) in GAUGES.items()
        }
        self._values: dict[tuple, float] = {}
        self._ended, self._repeater = threading.Event(), threading.Thread(target=self._repeat)

    def __enter__(self) -> Self:
        self._repeater.daemon = True
        self._repeater.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._repeater.join()

    def set(self, name: str, value: float, **tags: str) -> None:
        self._values[name, *tags.items()] = float(value)

    def note_fleet(self, live: int, replayed: int) -> None:
        self.set("live_actors", live)
        self.set("replayed_units", replayed)

    def note_rollout(self, so_far: list[Metrics], save_s: float) -> None:
        row = so_far[-1]
        self.set("decisions", row["decisions"])
        self.set("decisions_per_second", row["time/decisions_per_s"])
        self.set("reward", row["reward/mean"])
        self.set("physics_failures", sum(r["endings/diverged"] for r in so_far), stage="train")
        stages = {"collect": row["time/collect_s"], "learn": row["time/learn_s"], "save": save_s}
        for stage, seconds in stages.items():
            self.set("stage_seconds", seconds, stage=stage)
        for name, column in _LOSSES.items():
            if column in row:
                self.set("loss", row[column], of=name)

    def _repeat(self) -> None:
        while not self._ended.wait(_REPEAT_EVERY_S):
            for (name, *tags), value in self._values.copy().items():
                self._gauges[name].set(value, dict(tags))
