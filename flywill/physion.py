"""What the `flywill physion` commands do, as Python functions.

Imports wait until they are needed, so that mistakes are reported before Ray or torch loads.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flywill.api.outputs import output_file
from flywill.cluster.session import DeviceChoice, ray_session
from flywill.datasets.physion.names import SCENARIOS, stimulus_key
from flywill.datasets.physion.settings import ConvertSettings, GenerateSettings
from flywill.datasets.physion.sources import find_files
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.errors import FlywillError
from flywill.evaluation.physion.scores import Scores
from flywill.evaluation.physion.settings import CompareSettings, ScoreSettings, StudySettings
from flywill.learners.physion.models import adopt_weights, open_for_training
from flywill.learners.physion.settings import CHECKPOINTS
from flywill.progress import say
from flywill.storage.folder import Folder, Location
from flywill.storage.places import local_input

__all__ = ["compare", "convert", "demo", "generate", "score", "study", "train"]

_DEMO_TRIALS: dict[str, Any] = {"test": 3, "train": 16}
_DEMO_SCORING: dict[str, Any] = {"grid": (0, 10, 100), "deltas": (5,)}


def generate(
    out: Location = "trials", *, address: str | None = None, **settings: Any
) -> dict[str, Any]:
    """Simulate the trials that are still missing, and write them in Physion's schema.

    `settings` are `test`, `train`, `scenarios`, `videos` and `seed`.
    """
    wanted, folder = GenerateSettings.parse(settings), Folder(out)
    if folder.scheme or folder.is_file():
        raise FlywillError(f"trials cannot go to {out}: name a folder on this machine")

    from flywill.datasets.physion.generating import Recipe

    recipes = [
        Recipe(scenario, split, wanted.seed, number)
        for split, count in (("test", wanted.test), ("train", wanted.train))
        for number in range(count)
        for scenario in dict.fromkeys(wanted.scenarios or SCENARIOS)
    ]
    with folder.locked():
        filming = {
            r: wanted.videos and r.split == "test" and not folder.has(r.video_path) for r in recipes
        }
        missing = {r: film for r, film in filming.items() if film or not folder.has(r.trial_path)}
        if missing:
            with ray_session(address):
                from flywill.cluster.physion import generating

                generating.generate(folder, missing)
    return {"folder": str(folder), "trials": len(recipes), "new": len(missing)}


def convert(
    *sources: Location,
    out: Location = "physion",
    split: str | None = None,
    address: str | None = None,
) -> dict[str, Any]:
    """Pack the trials in folders, archives and files. The result lists any that are `damaged`."""
    wanted = ConvertSettings.parse({"split": split})
    files = find_files(sources, wanted.split)
    stimuli = StimulusSet.create(out)
    with stimuli.folder.locked(), ray_session(address):
        from flywill.cluster.physion.converting import Conversion

        return Conversion(stimuli, wanted.split).run(files)


def train(
    folder: Location,
    *,
    model: str = "main",
    device: str = "auto",
    address: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train, or go on training, three world models and RND's predictor."""
    place, stimuli = DeviceChoice.parse({"device": device}), StimulusSet.open(folder)
    stored = stimuli.model(model)

    with open_for_training(stimuli, stored, settings) as (wanted, keys):
        if CHECKPOINTS in stored.checkpoints():
            say(f"{stored.folder} is trained already: name another --model to train anew")
        else:
            with ray_session(address):
                from flywill.cluster.physion import training

                training.train(stimuli, stored, keys, wanted, place.device)
    last = [row for row in stored.losses(CHECKPOINTS) if row["checkpoint"] == CHECKPOINTS]
    losses = {row["network"]: row["validation_loss"] for row in last}
    return {"model": str(stored.folder), "steps": wanted.steps, "validation_losses": losses}


def score(
    folder: Location,
    *,
    model: str | None = None,
    weights: Sequence[Location] = (),
    device: str = "auto",
    address: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Score the test stimuli that have no scores yet, and write the table of all totals.

    `weights` are up to three DPINet checkpoints of your own. `settings` are `grid` and `deltas`.
    """
    wanted, place = ScoreSettings.parse(settings), DeviceChoice.parse({"device": device})
    stimuli = StimulusSet.open(folder)
    if not (keys := stimuli.keys("test")):
        raise FlywillError(f"{stimuli.folder} has no test stimuli: convert some first")

    stored = stimuli.model(model or "own") if weights else stimuli.existing_model(model)
    if weights:
        adopt_weights(stored, weights)
    if CHECKPOINTS not in stored.checkpoints():
        raise FlywillError(f"{stored.folder} is not trained: let `flywill physion train` finish")
    with stored.folder.locked():
        scores = Scores.planned(stored, wanted)
        if missing := sorted(set(keys) - scores.finished()):
            with ray_session(address):
                from flywill.cluster.physion import scoring

                scoring.score(stimuli, missing, stored, wanted, place.device)
        return {"scores": scores.save_totals(keys), "stimuli": len(keys), "new": len(missing)}


def study(videos: Location, *, out: Location | None = None, **settings: Any) -> dict[str, Any]:
    """Write the page on which people rate the videos in a folder. `settings` is `trials`."""
    from flywill.evaluation.physion.study import write_study

    wanted, (folder, name) = StudySettings.parse(settings), output_file(out or videos, "study.html")
    count = write_study(local_input(videos), folder, name, wanted.trials)
    return {"page": str(folder.locate(name)), "videos": count, "trials": min(count, wanted.trials)}


def compare(
    folder: Location,
    *,
    ratings: Location | Sequence[Location] = (),
    model: str | None = None,
    out: Location | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Write a report on the scores and, given CSV files of `ratings`, how they predict them.

    `settings` are `exclusions` and `seed`.
    """
    wanted, stimuli = CompareSettings.parse(settings), StimulusSet.open(folder)
    parent, name = output_file(out or folder, "report.html")

    from flywill.datasets.physion.ratings import read_ratings

    given = [ratings] if isinstance(ratings, str | Path) else list(ratings)  # type: ignore[arg-type]
    read = read_ratings(given) if given else None

    from flywill.evaluation.exports import Exports
    from flywill.evaluation.physion import comparison, report
    from flywill.evaluation.physion.predictors import Predictors

    scored = [name for name in stimuli.model_names() if Scores.exist(stimuli.model(name))]
    if model is None and len(scored) > 1:
        raise FlywillError(f"several models have scores: give --model {' or '.join(scored)}")
    stored = stimuli.existing_model(model or min(scored, default=None))
    scores, totals = Scores.latest(stored)
    predictors = Predictors.of(totals)
    if {*map(stimulus_key, predictors.scenarios, predictors.stimuli)} != {*stimuli.keys("test")}:
        raise FlywillError("the set's stimuli have changed: run `flywill physion score`")
    compared = read and comparison.compare(predictors, read, wanted)
    with Exports(parent, Path(name).stem) as exports:
        page = report.physion_report(stimuli, stored, scores, totals, compared, exports)
    parent.write(name, page.encode())
    result = {"report": str(parent.locate(name)), "errors": report.prediction_errors(predictors)}
    if not compared:
        return result
    if unmatched := compared.counts["unmatched"]:
        say(f"warning: {len(unmatched)} rated names match no stimulus: {', '.join(unmatched)}")
    tables = {"reliability": compared.reliability, "correlations": compared.correlations}
    return result | compared.counts | tables


def demo(out: Location = "physion-demo", *, address: str | None = None) -> dict[str, Any]:
    """From generated trials to a report, at a small size and without ratings."""
    trials, folder = Folder(out).locate("trials"), Folder(out).locate("set")
    with ray_session(address):
        generate(trials, **_DEMO_TRIALS)
        convert(trials, out=folder)
        train(folder)
        score(folder, **_DEMO_SCORING)
    return compare(folder, out=out)
