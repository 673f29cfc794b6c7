"""One self-contained HTML page about any number of runs and sets of real flies."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import tomli_w

from flywill.evaluation import analysis_figures, comparison, figures, standings
from flywill.evaluation.analysis import Analysis
from flywill.evaluation.assay import Assay
from flywill.evaluation.exports import Exports, Table
from flywill.evaluation.fly_set import FlySet
from flywill.evaluation.pages import render
from flywill.evaluation.settings import TurnSettings
from flywill.evaluation.turns import find_turns
from flywill.progress import Progress
from flywill.storage.run import Run, physics_label

type Section = dict[str, Any]

_MOST_PANELS = 50
_TABLES = "individuals", "skills", "decoding", "time_course", "sum_difference"


class Report:
    def __init__(
        self,
        settings: TurnSettings,
        analyse: Callable[[Assay | FlySet], Analysis],
        exports: Exports,
    ) -> None:
        self._settings, self._analyse, self._exports = settings, analyse, exports
        self._tables: dict[str, Table] = defaultdict(list)

    def render(self, sources: Sequence[Run | FlySet]) -> str:
        sections = []
        with Progress("report", len(sources), unit="sections") as progress:
            for number, (name, source) in enumerate(zip(_names(sources), sources, strict=True), 1):
                if isinstance(source, Run):
                    sections.append({"name": name} | self._run(source, name, str(number)))
                else:
                    sections.append({"name": name} | self._flies(source, name, str(number)))
                progress.advance(1)
        compared = self._comparison(sections)
        for name, rows in self._tables.items():
            self._exports.table(name, rows)
        return render(
            "report.html",
            sections=sections,
            compared=compared,
            threshold=self._settings.threshold,
            trace_s=figures.TRACE_S,
            most_panels=_MOST_PANELS,
        )

    def _run(self, run: Run, name: str, prefix: str) -> Section:
        checkpoint, settings = run.latest(), run.settings()
        metrics = run.metrics(checkpoint)
        if "grooming" in settings:  # reports get passed around, so they name no folders
            settings["grooming"] = settings["grooming"].rpartition("/")[2]
        curves, cohorts = None, list[Section]()
        if metrics:
            curves = self._exports.figure(f"{prefix}-learning", figures.learning_curves(metrics))
        for number, assay in enumerate(Assay.all_of(run), 1):
            cohort = self._cohort(assay, name, f"{prefix}.{number}")
            counts = [assay.divergences(index) for index in assay.finished()]
            cohorts.append(cohort | {"plan": assay.plan, "divergences": counts})
        assays = [(c["plan"], c["analysis"].cohort["individuals"], c["analysis"]) for c in cohorts]
        return {
            "settings": settings,
            "physics": physics_label(settings),
            "settings_toml": tomli_w.dumps(settings),
            "checkpoint": checkpoint,
            "divergences": sum(row["endings/diverged"] for row in metrics),
            "curves": curves,
            "cohorts": cohorts,
            "entrants": standings.of_run(name, settings, metrics, assays),
        }

    def _flies(self, flies: FlySet, name: str, prefix: str) -> Section:
        warnings = [f"{fly}: {w}" for fly, facts in flies.flies.items() for w in facts["warnings"]]
        cohort: Section = self._cohort(flies, name, prefix) | {"plan": None}
        entrants = [standings.Entrant(name, cohort["analysis"], recipe=name)]
        return {"settings": None, "warnings": warnings, "cohorts": [cohort], "entrants": entrants}

    def _cohort(self, source: Assay | FlySet, name: str, prefix: str) -> Section:
        analysis, recordings = self._analyse(source), source.recordings()[:_MOST_PANELS]
        keys = {"name": name, "section": prefix}
        self._tables["cohorts"].append(keys | analysis.cohort)
        for table in _TABLES:
            self._tables[table] += [keys | row for row in getattr(analysis, table)]

        turns = [find_turns(recording, self._settings) for recording in recordings]
        labels = [r.name + ("" if r.skill is None else f", skill {r.skill}") for r in recordings]
        drawn = {
            "turns": figures.turns_and_bias(turns, [recording.name for recording in recordings]),
            "paths": figures.paths(recordings, labels),
            "yaw": figures.yaw_traces(recordings, turns, labels, self._settings.threshold),
        }
        if comparison.measures(analysis)["behavioural"] is not None:
            drawn["decoding"] = analysis_figures.decoding(analysis)
        if analysis.sum_difference_points:
            drawn["sum-difference"] = analysis_figures.sum_and_difference(analysis)
        if analysis.skills:
            drawn["skills"] = analysis_figures.skills(analysis)
        pictures = {key: self._exports.figure(f"{prefix}-{key}", f) for key, f in drawn.items()}
        return {"analysis": analysis, "pictures": pictures, "section": prefix}

    def _comparison(self, sections: list[Section]) -> Section | None:
        entrants = [entrant for section in sections for entrant in section["entrants"]]
        if not entrants:
            return None
        analyses = {entrant.name: entrant.analysis for entrant in entrants}
        flies = next((analyses[s["name"]] for s in sections if s["settings"] is None), None)
        criteria = comparison.criteria(flies)
        self._tables["ranking"] = ranked = comparison.ranking(
            standings.by_recipe(entrants), criteria
        )
        foresight = {name: comparison.foresight(analysis) for name, analysis in analyses.items()}
        self._tables["foresight"] = [
            {"name": name, "p": row["held_out"]["p"], "verdict": row["verdict"]}
            | {
                f"{key}_{part}": score[part]
                for key, score in row.items()
                if key != "verdict"
                for part in ("accuracy", "low", "high")
            }
            for name, row in foresight.items()
        ]
        figure = analysis_figures.cohorts_compared(ranked, analyses)
        picture = self._exports.figure("comparison", figure)
        return {"criteria": criteria, "ranked": ranked, "foresight": foresight, "picture": picture}


def _names(sources: Sequence[Run | FlySet]) -> list[str]:
    """Those of the folders, numbered where they repeat."""
    names = [source.folder.path.resolve().name for source in sources]
    return [name + (f" ({i})" if names.count(name) > 1 else "") for i, name in enumerate(names, 1)]
