"""Read real flies, analyse recordings, and report on them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flywill.api.example import open_run
from flywill.api.outputs import output_file
from flywill.cluster.session import ray_session
from flywill.errors import FlywillError
from flywill.evaluation.settings import (
    AnalysisSettings,
    BallSettings,
    FlySettings,
    TurnSettings,
)
from flywill.progress import say
from flywill.storage.folder import Folder, Location

if TYPE_CHECKING:
    from flywill.evaluation.analysis import Analysis, FanOut
    from flywill.evaluation.assay import Assay
    from flywill.evaluation.fly_set import FlySet
    from flywill.evaluation.recording import Recording


def load_assay(folder: Location) -> "Assay":
    """Open the folder that `assay` returned under "assay"."""
    from flywill.evaluation.assay import Assay

    return Assay.open(Folder(folder))


def turns(file: Location, **settings: Any) -> dict[str, Any]:
    """Count the turns in a real fly's FicTrac, NWB or .npz file.

    `settings` are `radius_mm`, which is required, `rate_hz`, `forward_axis`, `threshold`, `trim_s`.
    """
    turn_settings, ball = _parted(settings, BallSettings)

    from flywill.evaluation.fly_files import read_fly
    from flywill.evaluation.recording import Recording

    fly = read_fly(Path(file).expanduser(), ball, with_imaging=False)
    return _walk(Recording(Path(file).stem, *fly.velocities), fly.warnings, turn_settings)


def flies(*files: Location, out: Location = "flies", **settings: Any) -> dict[str, Any]:
    """Extract real flies into the folder `out`, beside any that it holds, and count their turns.

    `settings` are those of `turns`, with `labels` and `regions` for imaging.
    """
    turn_settings, wanted = _parted(settings, FlySettings)
    if not files:
        raise FlywillError("there is no fly to read: name at least one file")

    from flywill.evaluation.fly_set import FlySet

    stored = FlySet(Folder(out))
    stored.add([Path(file).expanduser() for file in files], wanted)
    walks = [_walk(r, stored.flies[r.name]["warnings"], turn_settings) for r in stored.recordings()]
    totals = {side: sum(walk[side] for walk in walks) for side in ("left", "right")}
    return {"folder": str(stored.folder), **totals, "flies": walks}


def load_flies(folder: Location) -> "FlySet":
    """Open a folder that `flies` made."""
    from flywill.evaluation.fly_set import FlySet

    if not (stored := FlySet(Folder(folder))).flies:
        raise FlywillError(f"{stored.folder} holds no flies: name a folder made by `flywill flies`")
    return stored


def analyse(
    recordings: "list[Recording]", *, address: str | None = None, **settings: Any
) -> "Analysis":
    """Decoding, sum and difference, bias and coverage of one cohort, as lists of rows.

    `settings` are `threshold`, `trim_s`, `nulls` and `tune`.
    """
    from flywill.evaluation import analysis

    wanted = AnalysisSettings.parse(settings)
    if len({recording.layers for recording in recordings} - {()}) > 1 or not recordings:
        raise FlywillError("a cohort is either rollouts or flies: give at least one, of one kind")
    with _ray_tasks(address) as fan_out:
        return analysis.analyse(list(recordings), wanted, fan_out)


def report(
    *runs: Location, out: Location | None = None, address: str | None = None, **settings: Any
) -> Path | str:
    """Write one HTML page about runs and folders of flies, and return its path.

    `settings` are those of `analyse`. Figures and tables also go to a folder beside the page.
    """
    from flywill.evaluation.fly_set import FlySet

    wanted = AnalysisSettings.parse(settings)
    opened = [load_flies(run) if FlySet.exists(Folder(run)) else open_run(run) for run in runs]
    if not opened:
        raise FlywillError("there is nothing to report on: name at least one run")
    beside = str(opened[0].folder) if len(runs) == 1 else "."
    folder, name = output_file(out or beside, "report.html")

    from flywill.evaluation.exports import Exports
    from flywill.evaluation.report import Report
    from flywill.evaluation.saved_analysis import saved_analysis

    with _ray_tasks(address) as fan_out, Exports(folder, Path(name).stem) as exports:
        analysed = partial(saved_analysis, settings=wanted, fan_out=fan_out)
        page = Report(wanted, analysed, exports).render(opened)
    folder.write(name, page.encode())
    return folder.locate(name)


@contextmanager
def _ray_tasks(address: str | None) -> "Iterator[FanOut]":
    """Ray starts with the first task, so that a report with nothing to decode does not wait."""
    with ExitStack() as stack:

        def fan_out(label: str, function: Callable[..., Any], calls: Sequence[tuple]) -> list[Any]:
            stack.enter_context(ray_session(address))
            from flywill.cluster.fan_out import fan_out

            return fan_out(label, function, calls)

        yield fan_out


def _parted[Other: BallSettings](
    settings: dict[str, Any], other: type[Other]
) -> tuple[TurnSettings, Other]:
    of_turns = {name: settings.pop(name) for name in TurnSettings.model_fields if name in settings}
    return TurnSettings.parse(of_turns), other.parse(settings)


def _walk(recording: "Recording", warnings: list[str], settings: TurnSettings) -> dict[str, Any]:
    from flywill.evaluation.recording import VELOCITIES
    from flywill.evaluation.turns import find_turns

    for warning in warnings:
        say(f"warning: {recording.name}: {warning}")
    return {
        "fly": recording.name,
        **find_turns(recording, settings).summary(),
        "seconds": float(recording.times_s[-1]),
        **{f"mean_{name}": float(getattr(recording, name).mean()) for name in VELOCITIES},
        "warnings": warnings,
    }
