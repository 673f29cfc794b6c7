"""One rollout on the ball, recorded a short stretch at a time so that memory stays bounded."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from flywill.agent.seeds import Stream, generator
from flywill.evaluation.assay import Plan, Stretch
from flywill.evaluation.pilot import Pilot, PilotState, Trained
from flywill.evaluation.recording import VELOCITIES
from flywill.worlds.ball import Ball, BallState
from flywill.worlds.interface import DECISION_S, SAMPLE_RATE_HZ, SAMPLES_PER_DECISION


class Place(NamedTuple):
    """Where a rollout has come to. It passes between processes, and is never stored."""

    decisions: int
    rng_state: dict[str, Any]
    ball: BallState
    pilot: PilotState


class BallRollout:
    def __init__(
        self, trained: Trained, ball: Ball, plan: Plan, index: int, place: Place | None = None
    ) -> None:
        self._ball, self._end, self._done = ball, plan.decisions, 0
        self._rng = generator(plan.seed, Stream.BALL, index)
        self._observation = ball.reset(self._rng)
        self._pilot = Pilot(trained, plan.skill_of(index), self._rng)
        if place:
            self._done, self._rng.bit_generator.state = place.decisions, place.rng_state
            self._observation = ball.restore(place.ball)
            self._pilot.restore(place.pilot)

    def place(self) -> Place | None:
        """None at the end."""
        state = dict(self._rng.bit_generator.state), self._ball.save(), self._pilot.save()
        return Place(self._done, *state) if self._done < self._end else None

    def walk(self, most_decisions: int) -> Stretch:
        ball, pilot, observation, start = self._ball, self._pilot, self._observation, self._done
        decisions = np.arange(start, min(start + most_decisions, self._end))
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
                observation = ball.reset(self._rng)  # remount the body; the policy's memory goes on
        self._observation, self._done = observation, start + len(decisions)

        samples = (
            SAMPLES_PER_DECISION * start + 1 + np.arange(SAMPLES_PER_DECISION * len(decisions))
        )
        return Stretch(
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
