"""The trained run that comes with flywill, under the name `example`."""

import os
import tempfile
from pathlib import Path

from flywill.errors import FlywillError
from flywill.progress import say
from flywill.storage.folder import Folder, Location
from flywill.storage.run import Run

SHIPPED = Path(__file__).parents[1] / "example"
_NAME, _COPY = "example", "runs/example"


def open_run(location: Location) -> Run:
    """`example` stands for a working copy of the shipped run, unless you have one of that name."""
    if os.fspath(location) != _NAME or Run(location).exists():
        return Run.open(location)
    copy = Run(_COPY)
    if not copy.exists():
        copy.check_vacant()
        _unpack(copy.folder.path)
        say(f"copied the example to {copy.folder}")
    elif _checkpoints(copy.folder.path) != _checkpoints(SHIPPED):
        raise FlywillError(
            f"{copy.folder} holds another policy than the example's: "
            f"name it as {_COPY}, or move it away"
        )
    return copy


def _checkpoints(run: Path) -> dict[str, bytes]:
    """By plain paths: in a Ray job, `Folder` would lead out of the package."""
    return {file.name: file.read_bytes() for file in run.glob("checkpoints/[!.]*")}


def _unpack(destination: Path) -> None:
    """It appears whole, and writable even where the package is not."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=destination.parent) as scratch:
        draft = Folder(scratch) / _NAME
        for file in filter(Path.is_file, SHIPPED.rglob("*")):
            draft.write(str(file.relative_to(SHIPPED)), file.read_bytes())
        draft.path.rename(destination)
