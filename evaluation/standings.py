"""Which cohorts of a report are compared, under what names, and which are seeds of one recipe."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from flywill.evaluation.analysis import Analysis
from flywill.evaluation.assay import Plan
from flywill.storage.run import MILESTONES, Metrics


class Entrant(NamedTuple):
    name: str
    analysis: Analysis
    recipe: str
    """The same for cohorts that differ in their training's seed alone."""
    seed: int = 0


def of_run(
    name: str,
    settings: dict[str, Any],
    metrics: list[Metrics],
    assays: Sequence[tuple[Plan, int, Analysis]],
) -> list[Entrant]:
    """One for each assay, given with its number of rollouts. Names tell several apart."""
    trained_by = settings | dict.fromkeys(("seed", "learner", "decisions"))
    entrants, names = [], Counter[str]()
    for plan, rollouts, analysis in assays:
        mark = _mark(plan.trained_decisions, settings["decisions"], metrics)
        label = f"{name} at {mark} for {plan.minutes:.4g} min" if len(assays) > 1 else name
        names[label] += 1
        label += f" ({names[label]})" * (names[label] > 1)
        assayed_by = plan.decisions, plan.skills, plan.seed, rollouts
        recipe = json.dumps([trained_by, mark, assayed_by], sort_keys=True)
        entrants.append(Entrant(label, analysis, recipe, settings["seed"]))
    return entrants


def by_recipe(entrants: Sequence[Entrant]) -> dict[str, list[Analysis]]:
    """The seeds of each, under their joined names. A copy of a run is not another seed."""
    recipes: dict[str, dict[int, Entrant]] = defaultdict(dict)
    for entrant in entrants:
        recipes[entrant.recipe].setdefault(entrant.seed, entrant)
    groups = (seeds.values() for seeds in recipes.values())
    return {", ".join(e.name for e in group): [e.analysis for e in group] for group in groups}


def _mark(decisions: int, budget: int, metrics: list[Metrics]) -> int:
    """The round number that this policy was the first to pass: seeds overshoot it unequally."""
    before = max((row["decisions"] for row in metrics if row["decisions"] < decisions), default=0)
    rounded = (decisions - decisions % 10**power for power in range(12, 0, -1))  # an earlier budget
    marks = budget, *reversed(MILESTONES), *rounded
    return next((mark for mark in marks if before < mark <= decisions), decisions)
