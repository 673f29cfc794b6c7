"""The sizes of the `quick` preset, which some drives cut up differently."""

from typing import Any

EPISODES, WARMUP_EPISODES, MINIBATCH_EPISODES = 32, 16, 4
ROLLOUT_DECISIONS = 50 * EPISODES


def short_episodes(decisions: int, **ppo: float) -> dict[str, Any]:
    """A rollout's decisions in more episodes, so that a drive sees more skills played."""
    more = ROLLOUT_DECISIONS // EPISODES // decisions
    rollout = {
        "episodes": more * EPISODES,
        "episodes_per_unit": 8,
        "warmup_episodes": more * WARMUP_EPISODES,
    }
    ppo = {"minibatch_episodes": more * MINIBATCH_EPISODES, **ppo}
    return {"episode_decisions": decisions, "rollout": rollout, "ppo": ppo}
