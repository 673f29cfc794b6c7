"""An arena decision with all senses and 50 obstacles, against its floor and stock FlyGym."""

from collections import defaultdict
from collections.abc import Iterator

import gymnasium
import numpy as np

from benchmarks.floor import Replay
from benchmarks.measure import Figure, timed_ms
from flywill.worlds.arena import Arena
from flywill.worlds.interface import Primitive
from flywill.worlds.settings import WorldSettings
from tests.support.stock_flygym import stock_controller, stock_simulation, stock_step

_EPISODES, _DECISIONS = 4, 25
_STOCK_DECISIONS = 8


def figures() -> Iterator[Figure]:
    ms = _against_the_floor()
    yield Figure("Arena decision", ms["decision"], "ms")
    yield Figure("  over its floor", ms["decision"] / ms["floor"], "x", at_most=1.2)
    yield Figure("  through Gymnasium, over its floor", ms["gym"] / ms["floor"], "x", at_most=1.2)
    yield Figure("  of which vision", ms["vision"], "ms", at_most=2)
    yield Figure("Reset over a decision", ms["reset"] / ms["decision"], "x", at_most=1)
    yield Figure("Arena decision in fast physics", ms["fast"], "ms")
    yield Figure("  exact over fast", ms["decision"] / ms["fast"], "x", at_least=3, goal=5)
    yield Figure("  the same through Gymnasium", ms["gym"] / ms["fast gym"], "x", at_least=3)
    stock_ms, ours_ms = _against_stock()
    yield Figure("Stock FlyGym decision", stock_ms, "ms")
    yield Figure("  over ours", stock_ms / ours_ms, "x", at_least=12)


def _against_the_floor() -> dict[str, float]:
    arena, ms = Arena(WorldSettings(obstacles=(50, 50))), defaultdict(list)
    fast = Arena(WorldSettings(obstacles=(50, 50), physics="fast"))
    environments = {
        name: gymnasium.make("flywill/Arena-v0", obstacles=(50, 50), physics=physics)
        for name, physics in (("gym", "exact"), ("fast gym", "fast"))
    }
    fast.reset(np.random.default_rng(0))
    fast.step(0)  # load the compiled code
    for seed in range(_EPISODES):
        ms["reset"].append(timed_ms(arena.reset, np.random.default_rng(seed)))
        fast.reset(np.random.default_rng(seed))
        for environment in environments.values():
            environment.reset(seed=seed)
        for primitive in np.random.default_rng(seed).integers(len(Primitive), size=_DECISIONS):
            replay = Replay(arena, primitive)
            ms["decision"].append(timed_ms(arena.step, primitive))
            ms["floor"].append(timed_ms(replay.run))
            # Straight after physics, so that its caches are as cold as in use.
            ms["vision"].append(timed_ms(arena.eyes.look, arena.data, arena.layout.obstacles_mm))
            ms["fast"].append(timed_ms(fast.step, primitive))
            for name, environment in environments.items():
                ms[name].append(timed_ms(environment.step, primitive))
            np.testing.assert_allclose(replay.data.qpos, arena.data.qpos, atol=1e-3)
    return {name: float(np.mean(times)) for name, times in ms.items()}


def _against_stock() -> tuple[float, float]:
    """Both walk the same layout from the same pose. The first decision warms each up."""
    arena = Arena(WorldSettings(obstacles=(50, 50)))
    arena.reset(np.random.default_rng(0))
    arena.reset(np.random.default_rng(0), arena.layout)
    simulation = stock_simulation(arena.layout.obstacles_mm)
    simulation.mj_data.qpos[:] = arena.data.qpos
    controller = stock_controller(np.random.default_rng(0).uniform(0, 2 * np.pi, 6))

    def stock_decision(primitive: int) -> None:
        for _ in range(1000):
            stock_step(simulation, controller, primitive)
        simulation.get_ommatidia_readouts("fly")

    walking = [primitive for primitive in Primitive if primitive != Primitive.GROOM]
    primitives = np.random.default_rng(0).choice(walking, 1 + _STOCK_DECISIONS)
    times = [(timed_ms(stock_decision, p), timed_ms(arena.step, p)) for p in primitives]
    simulation.eye_renderer.close()
    stock_ms, ours_ms = np.mean(times[1:], axis=0)
    return stock_ms, ours_ms
