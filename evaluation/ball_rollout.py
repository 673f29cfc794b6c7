"""One rollout on the ball, recorded a short stretch at a time so that memory stays bounded."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from flywill.agent.seeds import Stream, generator
from flywill.evaluation.assay import Plan, Stretch
from flywill.evaluation.pilot import Pilot, Trained
from flywill.evaluation.recording import VELOCITIES
from flywill.worlds.ball import Ball
from flywill.worlds.interface import DECISION_S, SAMPLE_RATE_HZ, SAMPLES_PER_DECISION

_STRETCH_DECISIONS = 100


def roll_out(trained: Trained, ball: Ball, plan: Plan, index: int) -> Iterator[Stretch]:
    rng = generator(plan.seed, Stream.BALL, index)
    observation = ball.reset(rng)
    pilot = Pilot(trained, plan.skill_of(index), rng)
    for start in range(0, plan.decisions, _STRETCH_DECISIONS):
        decisions = np.arange(start, min(start + _STRETCH_DECISIONS, plan.decisions))
        rows, velocities, skills = defaultdict(list), [], []
        for _ in decisions:
            action, activity = pilot.decide(observation)
            skills.append(pilot.skill_number)
            for layer, values in activity._asdict().items():
                rows[layer].append(values[0].numpy())
            rows["proprioception"].append(observation.proprioception)
            rows["action"].append(np.uint8(action))
            observation, _, ending = ball.step(action)
            velocities.append(ball.velocities)
            rows["diverged"].append(ending is not None)
            if ending is not None:
                observation = ball.reset(rng)  # remount the body; the policy's memory goes on

        samples = (
            SAMPLES_PER_DECISION * start + 1 + np.arange(SAMPLES_PER_DECISION * len(decisions))
        )
        yield Stretch(
            ball=pa.table(
                [samples / SAMPLE_RATE_HZ, *np.concatenate(velocities).T], ["time_s", *VELOCITIES]
            ),
            activity=pa.table(
                {
                    "time_s": decisions * DECISION_S,
                    "skill": pa.array(skills, pa.int32()),
                    **{name: _column(np.array(values)) for name, values in rows.items()},
                }
            ),
        )


def _column(values: np.ndarray) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
