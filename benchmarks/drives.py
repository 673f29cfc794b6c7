"""What each drive adds to the core time of a decision, under the `paper` and `quick` presets.

A drive's cost is what it takes to load and score on an actor, and to train, calibrate, publish and
save on the learner, beyond what `none` takes. All is timed on one thread and real arena episodes,
repeated to fill a rollout.
"""

import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.measure import Figure, timed_ms
from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.agent.episodes import Episodes
from flywill.agent.snapshot import load
from flywill.cluster.settings import RunSettings, new_settings
from flywill.drives.registry import DRIVES
from flywill.learners.learner import Learner
from flywill.storage.run import Checkpoint, Run
from flywill.worlds.arena import Arena

_EPISODES = 32
_REPEATS = 5


class _Plain(NamedTuple):
    """Training without a drive."""

    episodes: Episodes
    decision_ms: float


def figures() -> Iterator[Figure]:
    exact, fast = _plain("paper", "exact", episodes=4), _plain("paper", "fast", _EPISODES)
    quick = _plain("quick", "fast", _EPISODES)
    for name, plain in (("paper, exact", exact), ("paper, fast", fast), ("quick", quick)):
        yield Figure(f"A decision without a drive: {name}", plain.decision_ms, "ms")
    none_ms = {preset: _drive_ms("none", preset, fast.episodes) for preset in ("paper", "quick")}
    for name in DRIVES:
        if name != "none":
            paper_ms, quick_ms = (
                _drive_ms(name, p, fast.episodes) - ms for p, ms in none_ms.items()
            )
            yield Figure(f"{name}, per decision", 1000 * paper_ms, "us")
            yield Figure("  of exact training", 100 * paper_ms / exact.decision_ms, "%", at_most=5)
            yield Figure("  of fast training", 100 * paper_ms / fast.decision_ms, "%", at_most=15)
            yield Figure("  under quick", 100 * quick_ms / quick.decision_ms, "%")


def _settings(drive: str, preset: str, physics: str = "fast") -> RunSettings:
    fixed = {"learner": {"threads": 1}, "ppo": {"target_kl": 1e9}}
    return new_settings({"drive": drive, "preset": preset, "physics": physics, **fixed})


def _plain(preset: str, physics: str, episodes: int) -> _Plain:
    settings = _settings("none", preset, physics)
    learner = Learner(settings, settings, 0)
    actor, snapshot = RolloutActor(settings, 0, lambda: Arena(settings)), learner.snapshot()
    size, units = settings.rollout.episodes_per_unit, []
    learner.warm_up(actor.play(snapshot, Unit(0, range(size))))

    def play() -> None:
        for first in range(0, episodes, size):
            units.append(actor.play(snapshot, Unit(1, range(first, first + size))))

    play_ms, played = timed_ms(play), Episodes.join(units)
    return _Plain(played, (play_ms + timed_ms(learner.update, played, 1)) / played.decisions)


def _drive_ms(name: str, preset: str, episodes: Episodes) -> float:
    """Per decision."""
    settings, rng = _settings(name, preset), np.random.default_rng(0)
    learner, actor = Learner(settings, settings, 0), RolloutActor(settings, 0, None).agent
    skills = learner.agent.drive.skills.draw(rng, _EPISODES)
    episodes = episodes._replace(skills=skills)
    decisions = settings.rollout.episodes * settings.episode_decisions
    rollout = Episodes.join([episodes] * round(decisions / (_EPISODES * episodes.lengths.max())))
    for _ in range(8 if learner.agent.drive.memory else 1):  # so that a memory is full
        learner.warm_up(episodes)

    def learn() -> None:
        learner._drive.train(rollout, rng)
        learner._drive.calibrate(rollout)
        state = learner.snapshot(), learner.optimizer_state()
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = Checkpoint(2, 2, {"decisions": 9}, *state, lagged={})
            Run(folder).save(checkpoint, [{"decisions": 1}, {"decisions": 2}])

    learn_ms = min(timed_ms(learn) for _ in range(1 if preset == "paper" else 2))
    snapshot, unit = learner.snapshot(), episodes.take(range(settings.rollout.episodes_per_unit))
    features = learner.agent.features(unit)

    @torch.no_grad()
    def score() -> None:
        load(actor, snapshot).drive.score(actor.transitions(unit, features))

    score_ms = np.median([timed_ms(score) for _ in range(_REPEATS)])
    return learn_ms / rollout.decisions + score_ms / unit.decisions
