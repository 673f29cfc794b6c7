"""Store a tiny run, assay, fly and Physion set in today's format, for all later releases to open.

Run it once for each new format version, and never replace an archive: python tests/stored/make.py
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import flywill
from flywill import physion
from flywill.cluster.session import ray_session
from flywill.storage.bundle import FORMAT_VERSION
from flywill.storage.run import Run


def make_run(folder):
    rollout = {"overlap": True}  # so that the checkpoint has all of its parts
    flywill.train(folder, drive="diayn", preset="smoke", decisions=32, rollout=rollout)
    run = Run(folder)
    last = run.latest()
    metrics = run.metrics(last)
    for part in "checkpoints", "milestones", "tensorboard":
        shutil.rmtree(folder / part)
    # Each array repeats its first 503 numbers, so that 25 MB compress to almost nothing.
    repeating = {
        part: {name: np.resize(x.flat[:503], x.shape) for name, x in getattr(last, part).items()}
        for part in ("snapshot", "optimizer", "lagged")
    }
    run.save(last._replace(**repeating), metrics)
    flywill.assay(folder, minutes=0.01, skills=[7])


def make_flies(folder, scratch):
    """Synthetic: 10 s at 9 mm/s, with one turn to the left."""
    yaw_rad = np.radians(300) / 50 * np.exp(-(((np.arange(500) - 250) / 25) ** 2))
    rotations = np.stack([np.zeros(500), np.full(500, 0.04), yaw_rad], 1)
    imaging = {"left": np.ones((20, 2)), "right": np.full((20, 3), 2), "imaging_rate_hz": 2}
    np.savez(scratch / "fly.npz", rotations_rad=rotations, rate_hz=50, **imaging)
    flywill.flies(scratch / "fly.npz", out=folder, radius_mm=4.5)
    index = json.loads((folder / "flies.json").read_text())
    index["flies"]["fly"]["source"]["path"] = "fly.npz"
    (folder / "flies.json").write_text(json.dumps(index))


def make_set(folder, scratch):
    physion.generate(scratch / "trials", test=2, train=2, scenarios=["drop"])
    physion.convert(scratch / "trials", out=folder)
    physion.train(folder, preset="smoke", width=4, device="cpu")
    physion.score(folder, grid=[0, 100], deltas=[5], device="cpu")
    for path in (folder / "models/main/checkpoints").iterdir():
        if int(path.stem) not in (0, 95, 100):
            path.unlink()


if __name__ == "__main__":
    archive = Path(__file__).with_name(f"version-{FORMAT_VERSION}.tar.xz")
    with tempfile.TemporaryDirectory() as name, ray_session("local"):
        stored = Path(name, "stored")
        make_run(stored / "run")
        make_flies(stored / "flies", Path(name))
        make_set(stored / "set", Path(name))
        (stored / "status.json").write_text(
            json.dumps(flywill.status(stored / "run") | {"run": ""})
        )
        with tarfile.open(archive, "x:xz", preset=9) as packed:
            packed.add(stored, ".")
