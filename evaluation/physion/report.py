"""One self-contained HTML page about a set's scores and, if there are any, its ratings."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from flywill.datasets.physion.names import stimulus_key
from flywill.datasets.physion.stimulus import Stimulus
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.evaluation.exports import Exports, Table
from flywill.evaluation.pages import render
from flywill.evaluation.physion import figures
from flywill.evaluation.physion.comparison import OVERALL, Comparison
from flywill.evaluation.physion.predictors import ADVERSARIAL, PAPER_RELIABILITY, Predictors
from flywill.evaluation.physion.scores import Scores
from flywill.learners.physion.settings import CHECKPOINTS
from flywill.storage.model_folder import ModelFolder

_SHOWN_AT_EACH_END = 3
_ERRORS = {
    "trained": "moving_error_at100",
    "constant_velocity": "moving_error",
    "untrained": "moving_error_at0",
}


def prediction_errors(predictors: Predictors) -> Table:
    """Mean squared errors on the particles of moving objects, one step ahead, in m²/s²."""
    rows = []
    for scenario, own in _groups(predictors).items():
        moving = own.totals["moving_particles"].sum()
        sums = {
            label: own.totals[name].sum() for label, name in _ERRORS.items() if name in own.totals
        }
        errors = {
            label: float(sums[label] / moving) if moving and label in sums else None
            for label in _ERRORS
        }
        rows.append({"scenario": scenario, "stimuli": len(own.stimuli)} | errors)
    return rows


def physion_report(
    stimuli: StimulusSet,
    model: ModelFolder,
    scores: Scores,
    totals: pa.Table,
    comparison: Comparison | None,
    exports: Exports,
) -> str:
    predictors, losses = Predictors.of(totals), model.losses(CHECKPOINTS)
    means, errors = comparison.mean_ratings if comparison else {}, prediction_errors(predictors)
    rows = totals.to_pylist()
    exports.table("scores", [row | {"mean_rating": means.get(row["stimulus"])} for row in rows])
    exports.table("prediction_errors", errors)
    drawn = {"agreement": figures.agreement(predictors)}
    if losses:
        drawn["losses"] = figures.losses(losses)

    ranked_by = "mean rating"
    if not comparison:
        ranked_by = ADVERSARIAL if ADVERSARIAL in predictors.totals else predictors.learnt[-1]
    values = {
        stimulus_key(row["scenario"], row["stimulus"]): value
        for row in rows
        if (value := means.get(row["stimulus"]) if comparison else row[ranked_by]) is not None
    }
    drawn["extremes"] = _extremes(stimuli, scores, values)

    by_predictor: dict[str, dict[str, Any]] = defaultdict(dict)
    if comparison:
        exports.table("reliability", comparison.reliability)
        exports.table("correlations", comparison.correlations)
        for row in comparison.correlations:
            by_predictor[row["predictor"]][row["scenario"]] = row
    ranked = sorted(by_predictor.values(), key=lambda own: -(own[OVERALL]["r"] or -2))
    singles = [own for own in ranked if own[OVERALL]["predictor"] in predictors.headline]
    if any(own[OVERALL]["r"] is not None for own in singles):
        drawn["correlations"] = figures.beside_the_paper([own[OVERALL] for own in singles])
    return render(
        "physion/report.html",
        settings=model.settings(),
        stimuli=len(rows),
        generated=sum(row["generated"] for row in rows),
        errors=errors,
        means={
            scenario: {name: own.totals[name].mean() for name in predictors.headline}
            for scenario, own in _groups(predictors).items()
        },
        ranked_by=ranked_by,
        comparison=comparison,
        paper_reliability=PAPER_RELIABILITY,
        singles=singles,
        composites=[own for own in ranked if own[OVERALL]["kind"] == "composite"],
        searches=[own for own in ranked if own[OVERALL]["kind"] == "search"],
        pictures={name: exports.figure(name, figure) for name, figure in drawn.items()},
    )


def _extremes(stimuli: StimulusSet, scores: Scores, values: dict[str, float]) -> Figure:
    shown = []
    for rank, key in enumerate(sorted(values, key=values.__getitem__, reverse=True), 1):
        if min(rank, len(values) + 1 - rank) <= _SHOWN_AT_EACH_END:
            stimulus = Stimulus.from_bytes(*stimuli.read("test", key))
            caption = f"{rank}. {stimulus.name}: {values[key]:.3g}"
            shown.append((stimulus, caption, scores.per_step(key)))
    return figures.stimuli_over_time(shown)


def _groups(predictors: Predictors) -> dict[str, Predictors]:
    names = np.unique(predictors.scenarios).tolist()
    return {OVERALL: predictors} | {n: predictors.take(predictors.scenarios == n) for n in names}
