"""The report's figures."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from flywill.evaluation.recording import Recording, smooth
from flywill.evaluation.turns import Turns
from flywill.storage.run import Metrics

TRACE_S = 60
LEFT, RIGHT, INK, FLIES = "#0072b2", "#d55e00", "#333333", "#009e73"
_WIDTH_IN = 11
_FLY_BIAS = math.log(2424 / 1362)  # all turns of the nine flies in Kutscher et al.
_CURVES = {
    "reward/mean": "Reward per decision",
    "drive/skill_accuracy": "Skill accuracy on fresh episodes",
    "drive/loss": "Drive loss",
    "ppo/entropy": "Policy entropy (nats)",
    "ppo/explained_variance": "Return variance explained",
    "episode/decisions": "Decisions per episode",
    "episode/task_return": "Task return per episode",
}
_STACKS = {"actions/": "Share of each primitive", "endings/": "Why episodes ended (count)"}


def grid(count: int, columns: int, row_height_in: float) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(_WIDTH_IN, rows * row_height_in + 0.3), layout="constrained")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def learning_curves(metrics: list[Metrics]) -> Figure:
    columns = {name: np.array([row[name] for row in metrics], float) for name in metrics[0]}
    curves = {name: title for name, title in _CURVES.items() if name in columns}
    figure, panels = grid(len(curves) + len(_STACKS), 3, 2.4)
    decisions, marker = columns["decisions"], "." if len(metrics) < 50 else ""
    for panel, (name, title) in zip(panels, (curves | _STACKS).items(), strict=True):
        if name in curves:
            panel.plot(decisions, columns[name], color=INK, marker=marker, linewidth=1)
        else:
            for column in (column for column in columns if column.startswith(name)):
                label = column.removeprefix(name).replace("_", " ")
                panel.plot(decisions, columns[column], marker=marker, linewidth=1, label=label)
            panel.legend(fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
        panel.set_title(title, fontsize=10)
        panel.set_xlim(left=0)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.supxlabel("Decisions", fontsize=10)
    return figure


def paths(recordings: Sequence[Recording], labels: Sequence[str]) -> Figure:
    columns = 4 if len(recordings) <= 4 else 5
    figure, panels = grid(len(recordings), columns, _WIDTH_IN / columns)
    for panel, recording, label in zip(panels, recordings, labels, strict=True):
        panel.plot(*recording.path_mm().T, color=INK, linewidth=0.7)
        panel.plot(0, 0, "o", color=FLIES, markersize=5)
        panel.set_aspect("equal", adjustable="datalim")
        panel.set_title(label, parse_math=False, fontsize=9)
        panel.tick_params(labelsize=8)
    figure.supxlabel("x (mm)", fontsize=10)
    figure.supylabel("y (mm)", fontsize=10)
    return figure


def yaw_traces(
    recordings: Sequence[Recording], turns: Sequence[Turns], labels: Sequence[str], threshold: float
) -> Figure:
    figure, panels = grid(len(recordings), 1, 1.15)
    for panel, recording, found, label in zip(panels, recordings, turns, labels, strict=True):
        yaw, times_s = smooth(recording.yaw_deg_s), recording.times_s
        start_s = found.trim_s if found.counted else 0
        shown = (times_s >= start_s) & (times_s <= start_s + TRACE_S)
        panel.plot(times_s[shown], yaw[shown], color=INK, linewidth=0.7)
        for peaks, colour, sign in ((found.left, LEFT, 1), (found.right, RIGHT, -1)):
            peaks = peaks[shown[peaks]]
            panel.plot(times_s[peaks], yaw[peaks], ".", color=colour)
            panel.axhline(sign * threshold, color=colour, linewidth=0.5, linestyle="--")
        limit = 1.15 * max(threshold, np.abs(yaw[shown]).max())
        panel.set(ylim=(-limit, limit), xlim=(start_s, times_s[shown][-1]))
        panel.set_title(label, parse_math=False, fontsize=9, loc="left", pad=2)
        panel.tick_params(labelsize=8, labelbottom=panel is panels[-1])
    figure.supxlabel("Time (s)", fontsize=10)
    figure.supylabel("Yaw (°/s, left is up)", fontsize=10)
    return figure


def turns_and_bias(turns: Sequence[Turns], names: Sequence[str]) -> Figure:
    figure, (counts, biases) = grid(2, 2, 2.8)
    places = np.arange(len(names))
    counts.bar(places - 0.2, [len(t.left) for t in turns], 0.4, color=LEFT, label="left")
    counts.bar(places + 0.2, [len(t.right) for t in turns], 0.4, color=RIGHT, label="right")
    counts.set(ylabel="Turns", ylim=(0, max(1, counts.get_ylim()[1])))
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))

    for place, found in enumerate(turns):
        if found.bias is None:
            biases.text(place, 0, "undefined", rotation=90, ha="center", va="top", fontsize=7)
        else:
            biases.plot(place, found.bias, "o", color=RIGHT if found.bias > 0 else LEFT)
    biases.axhline(0, color=INK, linewidth=0.5)
    biases.axhline(_FLY_BIAS, color=FLIES, linestyle="--", label="real flies, pooled")
    limit = 1.2 * max(1, *(abs(found.bias or 0) for found in turns))
    biases.set(ylabel="Bias, ln(right / left)", ylim=(-limit, limit))
    for panel in (counts, biases):
        panel.set(xlim=(-0.6, len(names) - 0.4))
        panel.set_xticks(places, names, parse_math=False, fontsize=7, rotation=45, ha="right")
        panel.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), fontsize=9)
    return figure
