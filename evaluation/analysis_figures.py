"""The report's figures of decoding, of sum and difference, and of cohorts side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from flywill.evaluation.analysis import IDENTITY, Analysis
from flywill.evaluation.cohort import BEHAVIOUR
from flywill.evaluation.comparison import PUBLISHED_FLIES
from flywill.evaluation.events import WINDOWS
from flywill.evaluation.exports import Table
from flywill.evaluation.figures import FLIES, INK, LEFT, RIGHT, grid
from flywill.worlds.interface import Primitive


def cohorts_compared(ranked: Table, analyses: dict[str, Analysis]) -> Figure:
    figure, (accuracy, bias) = grid(2, 2, max(3.8, 0.3 * len(analyses)))
    flies = PUBLISHED_FLIES["behavioural"].flies, PUBLISHED_FLIES["neural"].flies
    accuracy.plot(*flies, "*", color=FLIES, markersize=14)
    accuracy.annotate("real flies", flies, (8, 4), textcoords="offset points", color=FLIES)
    accuracy.axline((0.5, 0.5), slope=1, color=INK, linewidth=0.5)
    for row in ranked:
        if row["neural"] is not None:
            point = row["behavioural"], row["neural"]
            y_error, x_error = (_errors([row], key, f"{key}_") for key in ("neural", "behavioural"))
            accuracy.errorbar(*point, y_error, x_error, "o", color=LEFT, linewidth=1)
            name = row["name"]
            if row["seeds"] > 1:
                name = f"{name.partition(', ')[0]} and {row['seeds'] - 1} more"
            accuracy.annotate(
                name, point, (5, 4), textcoords="offset points", fontsize=8, parse_math=False
            )
    accuracy.set(xlabel="Behavioural accuracy", ylabel="Neural accuracy")
    accuracy.margins(0.2)
    for axis in (accuracy.xaxis, accuracy.yaxis):
        axis.set_major_formatter(PercentFormatter(1))

    for place, analysis in enumerate(analyses.values()):
        for row in analysis.individuals:
            if row["bias"] is not None:
                bias.plot(row["bias"], place, "o", color=INK, alpha=0.6)
            elif row["bias_with_half_turns"] is not None:
                bias.plot(row["bias_with_half_turns"], place, "o", color=INK, fillstyle="none")
    bias.set_yticks(range(len(analyses)), analyses, fontsize=8, parse_math=False)
    bias.axvline(0, color=INK, linewidth=0.5)
    bias.set(xlabel="Bias of each individual, ln(right / left)", ylim=(len(analyses) - 0.5, -0.5))
    return figure


def decoding(analysis: Analysis) -> Figure:
    figure, (layers, course) = grid(2, 2, 3.4)
    names = [row["features"] for row in analysis.decoding if row["protocol"] == "published"]
    names = list(dict.fromkeys(names))
    for offset, window, colour in zip((-0.15, 0.15), WINDOWS, (LEFT, RIGHT), strict=True):
        shown = [name for name in names if name != IDENTITY or window == "before"]
        rows = [analysis.score("published", name, window) for name in shown]
        places = np.array(list(map(names.index, shown))) + offset
        accuracies = [row["accuracy"] for row in rows]
        layers.errorbar(accuracies, places, None, _errors(rows), "o", color=colour, label=window)
    layers.set_yticks(range(len(names)), [name.replace("_", " ") for name in names], fontsize=9)
    layers.axvline(0.5, color=INK, linewidth=0.5)
    layers.set(xlabel="Accuracy under the published protocol", ylim=(len(names) - 0.5, -0.5))
    layers.xaxis.set_major_formatter(PercentFormatter(1))
    _legend_above(layers)

    for name, colour in ((analysis.cohort["main_layer"], LEFT), (BEHAVIOUR, INK)):
        if rows := [row for row in analysis.time_course if row["features"] == name]:
            seconds, accuracy, low, high = (
                np.array([row[key] for row in rows], float)
                for key in ("seconds_from_onset", "accuracy", "low", "high")
            )
            course.plot(seconds, accuracy, ".-", color=colour, label=name.replace("_", " "))
            course.fill_between(seconds, low, high, color=colour, alpha=0.15, linewidth=0)
    if not analysis.time_course:
        course.set_visible(False)
        return figure
    course.axhline(0.5, color=INK, linewidth=0.5)
    course.set(xlabel="Seconds from a turn's onset", ylabel="Accuracy in held-out individuals")
    course.yaxis.set_major_formatter(PercentFormatter(1))
    _legend_above(course)
    return figure


def sum_and_difference(analysis: Analysis) -> Figure:
    figure, panels = grid(2, 2, 3)
    axes = (
        ("yaw_deg_s", "difference", "Yaw (°/s, left is positive)", "a - b"),
        ("forward_mm_s", "sum", "Forward speed (mm/s)", "a + b"),
    )
    for panel, (motion, signal, x_label, y_label) in zip(panels, axes, strict=True):
        points = (analysis.sum_difference_points[key] for key in (motion, signal))
        panel.plot(*points, ".", color=INK, markersize=2, alpha=0.3)
        panel.set(xlabel=x_label, ylabel=y_label)
    return figure


def skills(analysis: Analysis) -> Figure:
    figure, (shares, motion) = grid(2, 2, 3.2)
    rows, bottom = analysis.skills, 0
    for action in (primitive.name.lower() for primitive in Primitive):
        heights = np.array([row[action] for row in rows])
        shares.bar(range(len(rows)), heights, bottom=bottom, label=action.replace("_", " "))
        bottom += heights
    shares.set_xticks(range(len(rows)), [row["skill"] for row in rows], fontsize=7)
    shares.set(xlabel="Skill", ylabel="Share of decisions")
    shares.legend(fontsize=7, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    for row in rows:
        point = row["yaw_deg_s"], row["forward_mm_s"]
        motion.plot(*point, "o", color=LEFT)
        motion.annotate(row["skill"], point, (4, 3), textcoords="offset points", fontsize=8)
    motion.set(xlabel="Mean yaw (°/s, left is positive)", ylabel="Mean forward speed (mm/s)")
    return figure


def _errors(rows: Table, key: str = "accuracy", prefix: str = "") -> np.ndarray:
    """Below and above each value; NaN, which draws nothing, without an interval."""
    values, low, high = (
        np.array([row[name] for row in rows], float)
        for name in (key, f"{prefix}low", f"{prefix}high")
    )
    return np.array([values - low, high - values]).clip(0)


def _legend_above(panel: Axes) -> None:
    panel.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), fontsize=9)
