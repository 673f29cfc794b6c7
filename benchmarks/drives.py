"""What each drive adds to the core time of a decision, under the `paper` and `quick` presets.

A drive's cost is what it takes to load and score on an actor, and to train, calibrate, publish and
save on the learner, beyond what `none` takes. All is timed on one thread and real arena episodes,
repeated to fill a rollout.
"""

import tempfile
from collections.abc import Iterator
from functools import cache

import numpy as np
import torch

from benchmarks.measure import Figure, timed_ms
from flywill.actors.actor import RolloutActor
from flywill.actors.units import Unit
from flywill.agent.agent import Agent, load
from flywill.agent.episodes import Episodes
from flywill.cluster.settings import RunSettings, new_settings
from flywill.drives.registry import DRIVES
from flywill.learners.learner import Learner
from flywill.storage.run import Checkpoint, Run
from flywill.worlds.arena import Arena

_EPISODES = 32
_REPEATS = 5


def figures() -> Iterator[Figure]:
    plain_ms = {
        "paper, exact": _plain_ms("paper", "exact", episodes=4),
        "paper, fast": _plain_ms("paper", "fast", _EPISODES),
        "quick": _plain_ms("quick", "fast", _EPISODES),
    }
    for name, ms in plain_ms.items():
        yield Figure(f"A decision without a drive: {name}", ms, "ms")
    exact_ms, fast_ms, _ = plain_ms.values()
    none_ms = {preset: _drive_ms("none", preset) for preset in ("paper", "quick")}
    for name in DRIVES:
        if name != "none":
            paper_ms, quick_ms = (_drive_ms(name, p) - ms for p, ms in none_ms.items())
            yield Figure(f"{name}, per decision", 1000 * paper_ms, "us")
            yield Figure("  of exact training", 100 * paper_ms / exact_ms, "%", at_most=5)
            yield Figure("  of fast training", 100 * paper_ms / fast_ms, "%", at_most=15)
            yield Figure("  under quick", 100 * quick_ms / plain_ms["quick"], "%")


def _settings(drive: str, preset: str, physics: str = "fast") -> RunSettings:
    fixed = {"learner": {"threads": 1}, "ppo": {"target_kl": 1e9}}
    return new_settings({"drive": drive, "preset": preset, "physics": physics, **fixed})


def _plain_ms(preset: str, physics: str, episodes: int) -> float:
    """Per decision of training without a drive."""
    settings = _settings("none", preset, physics)
    learner = Learner(settings, 0)
    actor, snapshot = RolloutActor(settings, 0, lambda: Arena(settings)), learner.snapshot()
    size, units = settings.rollout.episodes_per_unit, []
    learner.warm_up(actor.play(snapshot, Unit(0, range(size))))

    def play() -> None:
        for first in range(0, episodes, size):
            units.append(actor.play(snapshot, Unit(1, range(first, first + size))))

    play_ms, played = timed_ms(play), Episodes.join(units)
    return (play_ms + timed_ms(learner.update, played, 1)) / played.decisions


@cache
def _played(episode_decisions: int) -> Episodes:
    settings = new_settings({"drive": "none", "episode_decisions": episode_decisions})
    actor = RolloutActor(settings, 0, lambda: Arena(settings))
    return actor.play(actor.agent.snapshot(), Unit(1, range(_EPISODES)))


def _drive_ms(name: str, preset: str) -> float:
    """Per decision."""
    settings, rng = _settings(name, preset), np.random.default_rng(0)
    learner, agent = Learner(settings, 0), Agent(settings)
    episodes = _played(settings.episode_decisions)
    episodes = episodes._replace(skills=learner.agent.drive.skills.draw(rng, _EPISODES))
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
        load(agent, snapshot).drive.score(agent.transitions(unit, features))

    score_ms = np.median([timed_ms(score) for _ in range(_REPEATS)])
    return learn_ms / rollout.decisions + score_ms / unit.decisions
