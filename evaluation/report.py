"""One self-contained HTML page about any number of runs."""

import base64
import io
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
import tomli_w
from matplotlib.figure import Figure

from flywill.evaluation import figures
from flywill.evaluation.assay import Assay
from flywill.evaluation.settings import TurnSettings
from flywill.evaluation.turns import find_turns
from flywill.storage.run import Run

_MOST_PANELS = 50


def render_report(runs: Sequence[Run], settings: TurnSettings) -> str:
    page = files("flywill.evaluation").joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(page, autoescape=True, undefined=jinja2.StrictUndefined)
    return template.render(
        runs=[_run_section(run, settings) for run in runs],
        threshold=settings.threshold,
        trace_s=figures.TRACE_S,
        most_panels=_MOST_PANELS,
    )


def _run_section(run: Run, settings: TurnSettings) -> dict[str, Any]:
    checkpoint, run_settings = run.latest(), run.settings()
    metrics = run.metrics(checkpoint)
    if "grooming" in run_settings:  # reports get passed around, so they name no folders
        run_settings["grooming"] = run_settings["grooming"].rpartition("/")[2]
    return {
        "name": run.folder.path.name,
        "settings": run_settings,
        "settings_toml": tomli_w.dumps(run_settings),
        "checkpoint": checkpoint,
        "divergences": sum(row["endings/diverged"] for row in metrics),
        "curves": _embedded(figures.learning_curves(metrics)) if metrics else None,
        "assays": [_assay_section(assay, settings) for assay in Assay.all_of(run)],
    }


def _assay_section(assay: Assay, settings: TurnSettings) -> dict[str, Any]:
    indices = assay.finished()
    rows = [assay.summary(index, settings) for index in indices]
    recordings = [assay.recording(index) for index in indices[:_MOST_PANELS]]
    turns = [find_turns(recording, settings) for recording in recordings]
    labels = [
        f"Rollout {row['rollout']}" + ("" if row["skill"] is None else f", skill {row['skill']}")
        for row in rows[:_MOST_PANELS]
    ]
    return {
        "plan": assay.plan,
        "rows": rows,
        "turns": _embedded(figures.turns_and_bias(turns, indices[:_MOST_PANELS])),
        "paths": _embedded(figures.paths(recordings, labels)),
        "yaw": _embedded(figures.yaw_traces(recordings, turns, labels, settings.threshold)),
    }


def _embedded(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
