"""A ball decision with the policy and with recording to Parquet, against its floor."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.floor import Replay
from benchmarks.measure import Figure, timed_ms
from flywill.agent.agent import Agent
from flywill.drives.registry import DriveSettings
from flywill.evaluation.assay import Assay, Plan
from flywill.evaluation.ball_rollout import BallRollout
from flywill.evaluation.pilot import Trained
from flywill.storage.folder import Folder
from flywill.worlds.ball import Ball
from flywill.worlds.interface import Outcome

_DECISIONS = 200


class _ShadowedBall(Ball):
    """Takes each decision twice, so that floor and product meet the same machine load."""

    floor_ms = extra_ms = 0.0

    def step(self, primitive: int) -> Outcome:
        began_s = time.perf_counter()
        replay = Replay(self, primitive)
        self.floor_ms += timed_ms(replay.run)
        self.extra_ms += 1000 * (time.perf_counter() - began_s)
        outcome = super().step(primitive)
        assert np.array_equal(replay.data.qpos, self.data.qpos)
        return outcome


def figures() -> Iterator[Figure]:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    agent = Agent(DriveSettings())
    trained = Trained(agent.policy, agent.drive.skills)

    def record(ball: Ball, decisions: int) -> None:
        plan = Plan(
            trained_decisions=0,
            weights_sha256="",
            physics="exact",
            decisions=decisions,
            seed=0,
            skills=None,
        )
        with (
            tempfile.TemporaryDirectory() as folder,
            Assay(Folder(folder), plan).recorder(0) as append,
        ):
            append(BallRollout(trained, ball, plan, 0).walk(decisions))

    record(Ball(), 2)  # load the compiled code
    ball = _ShadowedBall()
    total_ms = timed_ms(record, ball, _DECISIONS) - ball.extra_ms
    yield Figure("Ball decision with policy and recording", total_ms / _DECISIONS, "ms")
    yield Figure("  over its floor", total_ms / ball.floor_ms, "x", at_most=1.1)
