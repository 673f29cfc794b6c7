"""Drives by name. Looking one up is what first imports torch."""

from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self

from flywill.drives.own import DriveFile, explaining_errors, names_a_file
from flywill.errors import FlywillError, suggest
from flywill.schema import Settings

if TYPE_CHECKING:
    from flywill.drives.base import Drive, Sizes

DRIVES = {
    "icm": "ICM",
    "rnd": "RND",
    "disagreement": "Disagreement",
    "gamma_progress": "GammaProgress",
    "max": "MAX",
    "ngu": "NGU",
    "ctec": "CTeC",
    "e3b": "E3B",
    "ride": "RIDE",
    "apt": "APT",
    "re3": "RE3",
    "proto_rl": "ProtoRL",
    "diayn": "DIAYN",
    "vic": "VIC",
    "valor": "VALOR",
    "dads": "DADS",
    "rdads": "ReverseDADS",
    "csf": "CSF",
    "metra": "METRA",
    "lsd": "LSD",
    "cic": "CIC",
    "empowerment_forward": "ForwardEmpowerment",
    "empowerment_potential": "PotentialEmpowerment",
    "empowerment_process": "ProcessEmpowerment",
    "empowerment_gain": "EmpowermentGain",
    "none": "NoDrive",
}
"""Each name is a module beside this one, and maps to the class in it."""
_BEYOND_THE_PAPER = "e3b", "ride", "metra", "lsd", "cic", "none"
PAPERS_DRIVES = tuple(name for name in DRIVES if name not in _BEYOND_THE_PAPER)


class DriveSettings(Settings):
    drive: str = "diayn"
    """What the fly wants: a name from `flywill drives`, or your own as FILE.py:CLASS."""
    drive_options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The drive's own settings, as NAME=VALUE."""
    # Private, so that no file of settings can supply code to run.
    _drive_file: DriveFile | None = None

    def with_drive_file(self, file: DriveFile | None) -> Self:
        """These settings with the code that the user named, which then travels with them."""
        settings = self.model_copy()
        settings._drive_file = file
        return settings

    def explaining_errors(self) -> AbstractContextManager[None]:
        return explaining_errors(self._drive_file)

    def drive_class(self) -> "type[Drive]":
        if self._drive_file:
            return self._drive_file.load()
        if names_a_file(self.drive):
            raise FlywillError(
                f"the drive {self.drive} is code, which runs only if you name it yourself: "
                f"read it, and add --drive {self.drive}"
            )
        if self.drive not in DRIVES:
            raise FlywillError(f"unknown drive {self.drive!r}: {suggest(self.drive, DRIVES)}")
        return resolve_name(f"flywill.drives.{self.drive}:{DRIVES[self.drive]}")

    def parsed_options(self) -> "Drive.Options":
        return self.drive_class().Options.parse(self.drive_options)

    def build_drive(self, sizes: "Sizes") -> "Drive":
        drive_class = self.drive_class()
        if drive_class.raw_observations:
            sizes = sizes._replace(features=sizes.observations)
        return drive_class(self.parsed_options(), sizes).eval()
