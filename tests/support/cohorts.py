"""Synthetic cohorts, in which we decide what the activity knows about a turn."""

import numpy as np
from scipy.signal import lfilter

from flywill.evaluation.recording import AGENT_LAYERS, Recording

SMALL = dict.fromkeys((*AGENT_LAYERS, "proprioception"), 4)


def individual(seed, right_share, minutes=10, gap_s=20, planted_s=None, widths=SMALL):
    """Its activity is slow noise around a signature of its own. `planted_s` is a window, from each
    turn, in which the actor's first unit also tells that turn's direction."""
    rng = np.random.default_rng(seed)
    samples, decisions = round(minutes * 3000), round(minutes * 600)
    times_s = np.arange(41, minutes * 60 - 41, gap_s) + 0.0
    times_s += rng.uniform(0, 0.2 * gap_s, len(times_s))
    sides = np.where(rng.random(len(times_s)) < right_share, -1, 1)
    impulses = np.zeros(samples)
    impulses[(50 * times_s).astype(int)] = 300 * sides
    yaw = np.convolve(impulses, np.exp(-((np.arange(-45, 46) / 15) ** 2)), "same")

    def activity(name):
        if name in ("skill", "action"):
            return np.full(decisions, seed if name == "skill" else seed % 7)
        own = np.random.default_rng([seed, list(widths).index(name)])
        # Few sources feed all units, as in a real network.
        mixing = np.random.default_rng(0).normal(size=(16, widths[name])) / 4
        slow = lfilter([0.3], [1, -0.95], own.normal(size=(decisions, 16)), axis=0)
        values = ((slow + 2 * own.normal(size=16)) @ mixing).astype(np.float32)
        values += 0.3 * own.standard_normal(values.shape, np.float32)
        if name == "actor_lstm_hidden":
            values[:, -1] += 8 * right_share
            for time_s, side in zip(times_s, sides, strict=True) if planted_s else ():
                values[slice(*(round(10 * (time_s + end)) for end in planted_s)), 0] += 2 * side
        return values

    forward = 3 + rng.normal(size=samples)
    yaw += rng.normal(size=samples)
    return Recording(
        f"synthetic {seed}", forward, 0 * forward, yaw, activity, AGENT_LAYERS, skill=seed
    )


def cohort(count=9, first_seed=0, **settings):
    """Their shares of right turns run from 0.1 to 0.9."""
    shares = np.linspace(0.1, 0.9, count)
    return [individual(first_seed + i, share, **settings) for i, share in enumerate(shares)]
