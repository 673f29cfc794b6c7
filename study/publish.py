"""Take the shipped example and the README's film of it from the study's runs.

python study/publish.py runs/study
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import imageio_ffmpeg
import numpy as np

import flywill
from flywill.api.example import SHIPPED
from flywill.evaluation.pilot import Pilot, load_trained
from flywill.storage.run import Run
from flywill.worlds.arena import Arena
from flywill.worlds.interface import Observation
from flywill.worlds.settings import WorldSettings

_ROOT = Path(__file__).parents[1]
_PROBED_SKILLS, _PROBED_DECISIONS = range(0, 50, 10), 8
_AS_GIF = "fps=12.5,scale=648:-1,split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none"


def ship(original: Run) -> None:
    """Without Adam's moments, which are two thirds of a checkpoint."""
    checkpoint, settings = original.policy_at(None), original.settings()
    metrics = original.metrics(checkpoint)
    if checkpoint.decisions < settings["decisions"]:
        sys.exit(f"{original.folder} is unfinished: run the sweep again first")
    shutil.rmtree(SHIPPED, ignore_errors=True)
    shipped = Run(SHIPPED)
    shipped.save(checkpoint.as_milestone(), metrics)
    shipped.save_settings(settings)
    shutil.rmtree(SHIPPED / "milestones", ignore_errors=True)


def record_probabilities(original: Run) -> None:
    """Of the original in the arena, for the tests to hold the shipped copy to."""
    trained, arena = load_trained(original.policy_at(None)), Arena(WorldSettings())
    rows = []
    for skill in _PROBED_SKILLS:
        rng = np.random.default_rng(skill)
        observation, pilot = arena.reset(rng), Pilot(trained, skill, rng)
        for _ in range(_PROBED_DECISIONS):
            action, activity = pilot.decide(observation)
            rows.append((activity.logits[0].softmax(0).numpy(), *observation))
            observation = arena.step(action).observation
    columns = zip(("probabilities", *Observation._fields), zip(*rows, strict=True), strict=True)
    arrays = {name: np.stack(np.split(np.stack(x), len(_PROBED_SKILLS))) for name, x in columns}
    np.savez_compressed(_ROOT / "tests/stored/example.npz", skills=_PROBED_SKILLS, **arrays)


def film() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        video = flywill.watch(SHIPPED, out=scratch, seconds=2.5)
        options = "-y", "-loglevel", "error", "-i", video, "-vf", _AS_GIF
        subprocess.run(
            [imageio_ffmpeg.get_ffmpeg_exe(), *options, _ROOT / "docs/fly.gif"], check=True
        )


if __name__ == "__main__":
    first_seed = Run.open(Path(sys.argv[1], "diayn-seed0"))
    ship(first_seed)
    record_probabilities(first_seed)
    film()
