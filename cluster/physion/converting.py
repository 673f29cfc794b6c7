"""Convert trials into packed stimuli, in tasks on the machine that has the files."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, get_args

from flywill.cluster.fan_out import outcomes
from flywill.datasets.physion.names import Split, is_recoloured, split_of, stimulus_key
from flywill.datasets.physion.packing import pack
from flywill.datasets.physion.sources import Entry, File, choose_split
from flywill.datasets.physion.stimulus_set import Origin, StimulusSet
from flywill.datasets.physion.trial import read_trial
from flywill.errors import FlywillError
from flywill.progress import Progress, say

type Place = tuple[Any, str]
"""A split and a key."""
type Call = tuple[tuple[Place, str, Origin], tuple]


class Conversion:
    def __init__(self, stimuli: StimulusSet, split: Split | None) -> None:
        self._stimuli, self._split = stimuli, split
        self._packed = {(part, key) for part in get_args(Split) for key in stimuli.keys(part)}
        self._origins = {p: origin for p, origin in stimuli.origins().items() if p in self._packed}
        self._first_seen: dict[Place, tuple[str, Origin]] = {
            place: ("the one in the set", origin) for place, origin in self._origins.items()
        }
        self._archives_read: dict[str, list[Place]] = {}
        self._skipped: list[tuple[Place | None, str, str]] = []
        self._readout = 0

    def run(self, files: list[File]) -> dict[str, Any]:
        before, total_kb = len(self._packed), sum(file.size_kb for file in files)
        with Progress("convert", total_kb, unit="kB") as progress, ExitStack() as stack:
            stack.callback(self._stimuli.save_origins, self._origins)
            calls = (call for file in files for call in self._calls(file, progress))
            with closing(outcomes("convert", _convert, calls, here=True)) as finishing:
                for (place, where, origin), outcome in finishing:
                    if isinstance(outcome, FlywillError):
                        self._skip(where, outcome, place)
                    elif place not in self._packed:
                        self._stimuli.save(*place, outcome)
                        self._packed.add(place)
                        self._origins[place] = origin
                    self._note_finished_archives()
        self._note_finished_archives()
        # A test archive holds each stimulus twice, and one whole copy is enough.
        lost = (rest for place, *rest in self._skipped if place not in self._packed)
        return {
            "folder": str(self._stimuli.folder),
            "converted": len(self._packed) - before,
            **{part: sum(split == part for split, _ in self._packed) for part in get_args(Split)},
            "readout_files_passed_over": self._readout,
            "damaged": [{"file": where, "reason": reason} for where, reason in sorted(lost)],
        }

    def _calls(self, file: File, progress: Progress) -> Iterator[Call]:
        identity = f"{file.identity} {self._split}" if file.is_archive else ""
        known = self._stimuli.archive_contents(identity) if identity else None
        read_kb, places = 0, list[Place | None]()
        if split_of(file.folders) == "readout":
            self._readout += 1
        elif known is None or not self._packed.issuperset(known):
            try:
                for entry in file.entries():
                    places.append((yield from self._calls_for(entry)))
                    progress.advance(entry.offset_bytes // 1000 - read_kb)
                    read_kb = entry.offset_bytes // 1000
            except FlywillError as error:
                self._skip(str(file.path), error)
            else:
                if identity and None not in places:
                    self._archives_read[identity] = list(filter(None, places))
        progress.advance(file.size_kb - read_kb)

    def _calls_for(self, entry: Entry) -> Generator[Call, None, Place | None]:
        """One call, unless the trial is packed already. Returns its place, if it has one."""
        try:
            key = stimulus_key(entry.scenario, entry.name)
            place: Place = choose_split(entry.folders, self._split), key
            if place[0] == "readout":
                self._readout += 1
                return None
            origin = Origin(entry.size_bytes, is_recoloured(entry.where))
            first, known = self._first_seen.setdefault(place, (entry.where, origin))
            if origin != known and origin.recoloured == known.recoloured:
                raise FlywillError(f"{first} is another trial of that name: rename one")
            if place in self._packed:
                self._origins.setdefault(place, origin)  # a killed command did not save it
            else:
                yield (place, entry.where, origin), (entry.content(), entry.name, entry.scenario)
        except FlywillError as error:
            self._skip(entry.where, error)
            return None
        return place

    def _note_finished_archives(self) -> None:
        for identity, places in list(self._archives_read.items()):
            if self._packed.issuperset(places):
                self._stimuli.save_archive_contents(identity, self._archives_read.pop(identity))

    def _skip(self, where: str, error: FlywillError, place: Place | None = None) -> None:
        say(f"skipped {where}: {error}")
        self._skipped.append((place, where, str(error)))


def _convert(content: Path | bytes, name: str, scenario: str) -> bytes:
    return pack(read_trial(content), name, scenario).to_bytes()
