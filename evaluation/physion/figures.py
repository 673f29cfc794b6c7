"""The Physion report's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

from flywill.datasets.physion.stimulus import Stimulus
from flywill.evaluation.figures import FLIES, INK, LEFT, RIGHT, grid
from flywill.evaluation.physion.predictors import ADVERSARIAL, Predictors
from flywill.evaluation.physion.statistics import pearson
from flywill.storage.model_folder import PREDICTOR, WORLD_MODELS

TRACED = {
    ADVERSARIAL: ("adversarial", RIGHT),
    "disagreement_at100_k1": ("disagreement", LEFT),
    "rnd_at100": ("RND", FLIES),
}
_SNAPSHOTS = 4
_DEPTH_TILT = 0.25


def losses(rows: list[dict[str, Any]]) -> Figure:
    figure, panels = grid(2, 2, 2.8)
    titles = "World models: mean squared error (m²/s²)", "RND's predictor: root mean squared error"
    for panel, networks, title in zip(panels, (WORLD_MODELS, [PREDICTOR]), titles, strict=True):
        for network in networks:
            own = [row for row in rows if row["network"] == network]
            panel.semilogy([r["step"] for r in own], [r["validation_loss"] for r in own], lw=1)
        panel.set(title=title, xlabel="Training step", ylabel="On held-out trials")
    return figure


def agreement(predictors: Predictors) -> Figure:
    names = predictors.headline
    ranks = rankdata(predictors.columns(names), axis=0)
    figure, (panel,) = grid(1, 1, 8)
    matrix = [pearson(ranks, column) for column in ranks.T]
    image = panel.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
    panel.set_facecolor("#bbb")
    panel.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
    panel.set_yticks(range(len(names)), names, fontsize=8)
    figure.colorbar(image, shrink=0.6, label="Rank correlation over stimuli")
    return figure


def beside_the_paper(rows: list[dict[str, Any]]) -> Figure:
    figure, (panel,) = grid(1, 1, 1 + 0.22 * len(rows))
    places = np.arange(len(rows))

    def column(name: str) -> np.ndarray:
        return np.array([row[name] for row in rows], float)

    panel.barh(places, column("r"), xerr=column("r_sd"), color="#9cc3dd", label="these ratings")
    panel.plot(column("partial_r"), places, "|", color=RIGHT, ms=10, mew=2, label="given frames")
    panel.plot(column("paper_r"), places, "o", color=INK, ms=4, label="Martinez et al.")
    panel.axvline(0, color=INK, lw=0.5)
    panel.set_yticks(places, [row["predictor"] for row in rows], fontsize=8)
    panel.set(xlabel="Pearson r with mean ratings of held-out stimuli", ylim=(len(rows), -1))
    figure.legend(frameon=False, ncols=3, loc="outside upper center")
    return figure


def stimuli_over_time(shown: Sequence[tuple[Stimulus, str, dict[str, np.ndarray]]]) -> Figure:
    """A row per stimulus, given with its caption and its rewards at each step."""
    figure, panels = grid(len(shown) * (_SNAPSHOTS + 1), _SNAPSHOTS + 1, 1.8)
    tops = {
        name: max(own[name].max() for *_, own in shown) for name in TRACED if name in shown[0][2]
    }
    for row, (stimulus, caption, per_step) in enumerate(shown):
        *pictures, trace = panels[row * (_SNAPSHOTS + 1) :][: _SNAPSHOTS + 1]
        steps = stimulus.step_frames
        frames = steps[(np.linspace(0, 1, _SNAPSHOTS) ** 2 * (len(steps) - 1)).astype(int)]
        positions_m, _, objects, _ = stimulus.particles(frames, 1500, np.random.default_rng(0))
        for picture, frame, (x, y, z) in zip(pictures, frames, positions_m.mT, strict=True):
            picture.scatter(x, y - _DEPTH_TILT * z, 2, objects % 10, cmap="tab10", vmax=9, lw=0)
            picture.set(xlim=(-2.2, 3), ylim=(-0.8, 2.6), aspect=1, xticks=[], yticks=[])
            picture.set_xlabel(f"frame {frame}", fontsize=8)
            picture.spines[:].set_visible(False)
        title = pictures[0].set_title(caption, loc="left", fontsize=9, parse_math=False)
        title.set_in_layout(False)
        trace.set_title(" ", fontsize=9)  # keeps room for the caption
        for name, top in tops.items():
            (label, colour), values = TRACED[name], per_step[name]
            trace.plot(steps[: len(values)], values / (top or 1), color=colour, lw=1, label=label)
        trace.set(ylim=(0, 1.05), xlabel="Frame")
    figure.legend(
        *trace.get_legend_handles_labels(), frameon=False, ncols=3, loc="outside lower right"
    )
    return figure
