"""Generate trials, and convert trials into packed stimuli."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

from flywill.cluster.fan_out import outcomes, results
from flywill.datasets.physion.generating import Recipe, to_hdf5
from flywill.datasets.physion.names import Split
from flywill.datasets.physion.packing import pack
from flywill.datasets.physion.sources import Entry, File
from flywill.datasets.physion.stimulus_set import StimulusSet
from flywill.datasets.physion.trial import read_trial
from flywill.errors import FlywillError
from flywill.progress import Progress, say
from flywill.storage.folder import Folder

type Place = tuple[Split, str]


def generate(folder: Folder, missing: dict[Recipe, bool]) -> None:
    """`missing` says of each trial whether to film it."""
    calls = ((recipe, (recipe, filmed)) for recipe, filmed in missing.items())
    progress = Progress("generate", len(missing), unit="trials")
    for recipe, (trial, video) in results("generate", _generated, calls, progress):
        folder.write(recipe.trial_path, trial)
        if video:
            folder.write(recipe.video_path, video)


def _generated(recipe: Recipe, filmed: bool) -> tuple[bytes, bytes | None]:
    layout, frames = recipe.play()
    trial = to_hdf5(recipe.name, layout, frames)
    if not filmed:
        return trial, None
    from flywill.evaluation.physion.film import film_trial

    return trial, film_trial(layout, frames)


class Conversion:
    """Each stimulus is packed once, although the test archives hold it twice."""

    def __init__(self, stimuli: StimulusSet, split: Split | None) -> None:
        self._stimuli, self._split = stimuli, split
        self._packed = {(part, key) for part in get_args(Split) for key in stimuli.keys(part)}
        self._begun = set(self._packed)
        self._damaged: dict[Place | str, dict[str, str]] = {}
        self._readout = 0

    def run(self, files: list[File]) -> dict[str, Any]:
        before, read_whole = len(self._packed), dict[str, list[Place]]()

        def save_finished_archives() -> None:
            for identity in [i for i, held in read_whole.items() if self._packed.issuperset(held)]:
                self._stimuli.save_archive_contents(identity, read_whole.pop(identity))

        with Progress("convert", len(files), unit="files") as progress:
            calls = self._calls(files, read_whole, progress)
            with closing(outcomes("convert", _packed, calls, here=True)) as finishing:
                for (place, where), outcome in finishing:
                    if isinstance(outcome, FlywillError):
                        self._skip(place, where, outcome)
                        self._begun.remove(place)  # a second copy may be whole
                    else:
                        self._stimuli.save(*place, outcome)
                        self._packed.add(place)
                        self._damaged.pop(place, None)
                    save_finished_archives()
        save_finished_archives()
        return {
            "folder": str(self._stimuli.folder),
            "converted": len(self._packed) - before,
            **{part: sum(split == part for split, _ in self._packed) for part in get_args(Split)},
            "readout_trials_passed_over": self._readout,
            "damaged": sorted(self._damaged.values(), key=lambda trial: trial["file"]),
        }

    def _calls(
        self, files: list[File], read_whole: dict[str, list[Place]], progress: Progress
    ) -> Iterator[tuple[tuple[Place, str], tuple]]:
        for file in files:
            identity, contents = f"{file.identity} {self._split}" if file.is_archive else "", []
            known = self._stimuli.archive_contents(identity) if identity else None
            if known is None or not self._packed.issuperset(known):
                try:
                    for entry in file.entries():
                        if place := self._place(entry):
                            contents.append(place)
                            if place not in self._begun:
                                arguments = entry.content(), entry.name, entry.scenario
                                self._begun.add(place)
                                yield (place, entry.where), arguments
                except FlywillError as error:
                    self._skip(str(file.path), str(file.path), error)
                else:
                    if identity and contents:
                        read_whole[identity] = contents
            progress.advance(1)

    def _place(self, entry: Entry) -> Place | None:
        if entry.split == "readout" and not self._split:
            self._readout += 1
            return None
        split = self._split or entry.split
        if split is None:
            raise FlywillError("no folder says whether it is for test or training: give --split")
        if entry.scenario is None:
            raise FlywillError("its scenario is unknown: put it in a folder such as Collide")
        return split, f"{entry.scenario}.{entry.name}"  # type: ignore[return-value]

    def _skip(self, key: Place | str, where: str, error: FlywillError) -> None:
        say(f"skipped {where}: {error}")
        self._damaged[key] = {"file": where, "reason": str(error)}


def _packed(content: Path | bytes, name: str, scenario: str) -> bytes:
    return pack(read_trial(content), name, scenario).to_bytes()
