"""Which assays a report takes for seeds of one recipe. Letters stand in for their analyses."""

from flywill.evaluation import standings
from flywill.evaluation.assay import Plan


def entrants(name, seed, budget, assays, step=1601, **settings):
    """`assays` are the rollout after which a policy was taken, and the minutes."""
    metrics = [{"decisions": (step + seed) * rollout} for rollout in range(1, 700)]
    same = {"weights_sha256": "", "physics": "exact", "seed": 0, "skills": None}
    plans = [
        (Plan(trained_decisions=(step + seed) * rollout, decisions=600 * minutes, **same), letter)
        for letter, (rollout, minutes) in assays.items()
    ]
    return standings.of_run(name, {"seed": seed, "decisions": budget} | settings, metrics, plans)


def test_a_longer_runs_milestone_counts_as_a_seed_of_shorter_runs():
    everyone = [
        *entrants("long", 0, 1_000_000, {"a": (188, 10), "b": (625, 30)}),
        *entrants("short", 1, 300_000, {"c": (188, 10)}),
        *entrants("copy", 1, 300_000, {"d": (188, 10)}),
        *entrants("stopped", 2, 1_000_000, {"e": (190, 10)}),
        *entrants("other", 3, 300_000, {"f": (188, 10)}, drive="rnd"),
    ]
    assert standings.by_recipe(everyone) == {
        "long at 300000 for 10 min, short": ["a", "c"],
        "long at 1000000 for 30 min": ["b"],
        "stopped": ["e"],
        "other": ["f"],
    }


def test_like_assays_of_one_run_have_names_of_their_own():
    names = [entrant.name for entrant in entrants("r", 0, 0, {"a": (0, 1), "b": (0, 1)})]
    assert names == ["r at 0 for 1 min", "r at 0 for 1 min (2)"]
