"""Which assays a report takes for seeds of one recipe. Letters stand in for their analyses."""

from flywill.evaluation import standings
from flywill.evaluation.assay import Plan


def entrants(name, seed, budget, assays, step=1601, rollouts=9, **settings):
    """`assays` are the rollout after which a policy was taken, and the minutes."""
    metrics = [{"decisions": (step + seed) * rollout} for rollout in range(1, 700)]
    same = {"weights_sha256": "", "physics": "exact", "seed": 0, "skills": None}
    plans = [
        (
            Plan(trained_decisions=(step + seed) * rollout, decisions=600 * minutes, **same),
            rollouts,
            letter,
        )
        for letter, (rollout, minutes) in assays.items()
    ]
    return standings.of_run(name, {"seed": seed, "decisions": budget} | settings, metrics, plans)


def test_a_longer_runs_milestone_counts_as_a_seed_of_shorter_runs():
    everyone = [
        *entrants("long", 0, 1_000_000, {"a": (188, 10), "b": (625, 30)}),
        *entrants("short", 1, 300_000, {"c": (188, 10)}),
        *entrants("copy", 1, 300_000, {"d": (188, 10)}),
        *entrants("stopped", 2, 1_000_000, {"e": (190, 10)}),
        *entrants("extended", 4, 400_000, {"g": (125, 10)}),
        *entrants("brief", 5, 200_000, {"h": (125, 10)}),
        *entrants("other", 3, 300_000, {"f": (188, 10)}, drive="rnd"),
        *entrants("cut", 6, 300_000, {"i": (188, 10)}, rollouts=2),
    ]
    assert standings.by_recipe(everyone) == {
        "long at 300000 for 10 min, short": ["a", "c"],
        "long at 1000000 for 30 min": ["b"],
        "stopped": ["e"],
        "extended, brief": ["g", "h"],
        "other": ["f"],
        "cut": ["i"],
    }


def test_assays_that_differ_in_their_own_seed_have_a_row_each():
    same = {"weights_sha256": "", "physics": "exact", "decisions": 600, "skills": None}
    assays = [(Plan(trained_decisions=0, seed=seed, **same), 9, seed) for seed in (0, 1)]
    rows = standings.by_recipe(standings.of_run("r", {"seed": 0, "decisions": 0}, [], assays))
    assert rows == {"r at 0 for 1 min": [0], "r at 0 for 1 min (2)": [1]}
