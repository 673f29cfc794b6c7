"""A packed trial, and its Parquet file."""

import json
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.spatial.transform import Rotation

from flywill.datasets.physion.names import CLOTH
from flywill.datasets.physion.trial import FRAME_S
from flywill.storage.tables import from_parquet, to_parquet

FRAMES_PER_STEP = 3


class Body(NamedTuple):
    """One object. Its states have a row per frame."""

    model: str
    positions_m: np.ndarray
    rotations: np.ndarray
    velocities_m_s: np.ndarray
    particles_m: np.ndarray
    """(1, particle, 3) about the pivot or, in Drape, (frame, particle, 3) in the world."""

    def particles_at(self, frames: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        if len(self.particles_m) > 1:
            return self.particles_m[frames[:, None], chosen]
        turns = Rotation.from_quat(self.rotations[frames]).as_matrix()
        return self.particles_m[0, chosen] @ turns.mT + self.positions_m[frames, None]


class Stimulus(NamedTuple):
    name: str
    scenario: str
    generated: bool
    distractors: int
    collisions: np.ndarray
    """A row per event: frame, both objects, and an index into `trial.EVENTS`."""
    bodies: list[Body]

    @property
    def frames(self) -> int:
        return len(self.bodies[0].positions_m)

    @property
    def step_frames(self) -> np.ndarray:
        """Those at which the model's steps fall, from the first that has a velocity."""
        return np.arange(FRAMES_PER_STEP, self.frames, FRAMES_PER_STEP)

    def particles(
        self,
        frames: np.ndarray,
        most_rigid: int,
        rng: np.random.Generator,
        most_cloth: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Positions and velocities as (frame, particle, 3), and each one's object and clothness."""
        bodies, now_m, before_m = [body for body in self.bodies if body.particles_m.size], [], []
        for body in bodies:
            chosen = np.arange(body.particles_m.shape[1])
            most = most_cloth if body.model == CLOTH else most_rigid
            if most and len(chosen) > most:
                chosen = np.sort(rng.choice(chosen, most, replace=False))
            now_m.append(body.particles_at(frames, chosen))
            before_m.append(body.particles_at(frames - FRAMES_PER_STEP, chosen))
        positions_m = np.concatenate(now_m, 1)
        velocities_m_s = (positions_m - np.concatenate(before_m, 1)) / (FRAMES_PER_STEP * FRAME_S)
        objects = np.repeat(np.arange(len(bodies)), [own_m.shape[1] for own_m in now_m])
        is_cloth = np.array([body.model == CLOTH for body in bodies])[objects]
        return positions_m.astype(np.float32), velocities_m_s.astype(np.float32), objects, is_cloth

    def to_bytes(self) -> bytes:
        """A row per object, with its arrays flattened into lists."""
        columns = dict(zip(Body._fields, zip(*self.bodies, strict=True), strict=True))
        table = pa.table(
            {"model": columns.pop("model")}
            | {"particle_frames": [len(body.particles_m) for body in self.bodies]}
            | {k: [array.astype(np.float32).ravel() for array in v] for k, v in columns.items()}
        )
        facts = self._asdict() | {"collisions": self.collisions.tolist()}
        del facts["bodies"]
        return to_parquet(table.replace_schema_metadata({"facts": json.dumps(facts)}))

    @staticmethod
    def from_bytes(content: bytes, where: object) -> "Stimulus":
        table, bodies = from_parquet(content, where), []
        for model, frames, *lists in zip(*table.columns, strict=True):
            shapes = (-1, 3), (-1, 4), (-1, 3), (frames.as_py(), -1, 3)
            arrays = (x.values.to_numpy().reshape(s) for x, s in zip(lists, shapes, strict=True))
            bodies.append(Body(model.as_py(), *arrays))
        facts = json.loads(table.schema.metadata[b"facts"])
        facts["collisions"] = np.array(facts["collisions"], int).reshape(-1, 4)
        return Stimulus(**facts, bodies=bodies)
