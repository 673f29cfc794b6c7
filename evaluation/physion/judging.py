"""Score a stimulus with every reward function."""

import json
import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from flywill.datasets.physion.stimulus import Stimulus
from flywill.drives.physion import DPINet
from flywill.drives.physion.motion import Motion
from flywill.drives.physion.rewards import Judges, moving_particles, rewards
from flywill.drives.physion.scene_features import scene_features
from flywill.errors import FlywillError
from flywill.evaluation.physion.settings import ScoreSettings
from flywill.learners.physion.settings import WorldModelSettings
from flywill.storage.bundle import Arrays
from flywill.storage.model_folder import PREDICTOR, TARGET, WORLD_MODELS, ModelFolder
from flywill.storage.tables import to_parquet


class JudgeWeights(NamedTuple):
    """`Judges` as arrays, which all tasks on a node share."""

    world_models: dict[int, list[Arrays]]
    predictors: dict[int, Arrays]
    target: Arrays | None
    progress: list[tuple[int, int]]

    @staticmethod
    def of(model: ModelFolder, settings: ScoreSettings) -> "JudgeWeights":
        """A user's own weights are the one checkpoint 100, without RND."""
        stored = model.checkpoints()
        grid = sorted(set(settings.grid).intersection(stored))
        progress = [
            (at, d) for at in grid for d in sorted(set(settings.deltas)) if at - d in stored
        ]
        world_models, predictors = {}, {}
        for at in sorted({*grid, *(at - delta for at, delta in progress)}):
            weights = model.weights(at)
            names = WORLD_MODELS if at in grid else WORLD_MODELS[:1]
            world_models[at] = [weights[name] for name in names if name in weights]
            if at in grid and PREDICTOR in weights:
                predictors[at] = weights[PREDICTOR]
        target = model.weights(0)[TARGET] if predictors else None
        return JudgeWeights(world_models, predictors, target, progress)

    def on(self, device: str) -> Judges:
        def built(weights: Arrays, embeds: bool = False) -> DPINet:
            return DPINet.from_weights(weights, embeds).to(device)

        return Judges(
            {at: list(map(built, members)) for at, members in self.world_models.items()},
            {at: built(weights, embeds=True) for at, weights in self.predictors.items()},
            built(self.target, embeds=True) if self.target else None,
            self.progress,
        )


def score_stimulus(stimulus: Stimulus, judges: Judges, settings: WorldModelSettings) -> bytes:
    """A Parquet table with a row per reward function: its total, and its value at each step."""
    rng = np.random.default_rng(zlib.crc32(stimulus.name.encode()))
    most_rigid, most_cloth = settings.scoring_particles, settings.cloth_particles
    motion = Motion(*stimulus.particles(stimulus.step_frames, most_rigid, rng, most_cloth))
    try:
        per_step = {str(reward): values for reward, values in rewards(motion, judges).items()}
    except FlywillError as error:
        raise FlywillError(f"{stimulus.name}: {error}") from None
    per_step["moving_particles"] = moving_particles(motion).sum(1, dtype=float)
    models, positions_m, _, velocities_m_s, _ = zip(*stimulus.bodies, strict=True)
    states = np.stack(positions_m, 1), np.stack(velocities_m_s, 1)
    totals = {"frames": float(stimulus.frames)}
    totals |= scene_features(*states, stimulus.collisions, models, stimulus.distractors)
    totals |= {name: values.sum() for name, values in per_step.items()}
    steps = [per_step.get(name) for name in totals]
    table = pa.table({"reward": list(totals), "total": list(totals.values()), "per_step": steps})
    facts = {"stimulus": stimulus.name, "scenario": stimulus.scenario}
    facts_json = json.dumps(facts | {"generated": stimulus.generated})
    return to_parquet(table.replace_schema_metadata({"facts": facts_json}))
