"""Drives by name. Looking one up is what first imports torch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from flywill.errors import FlywillError, suggest
from flywill.schema import Settings

if TYPE_CHECKING:
    from flywill.drives.base import Drive

DRIVES = {
    "diayn": "flywill.drives.diayn:DIAYN",
    "rnd": "flywill.drives.rnd:RND",
    "none": "flywill.drives.none:NoDrive",
}


def drive_class(name: str) -> "type[Drive]":
    if name not in DRIVES:
        raise FlywillError(f"unknown drive {name!r}: {suggest(name, DRIVES)}")
    return resolve_name(DRIVES[name])


class DriveSettings(Settings):
    drive: str = "diayn"
    """What the fly wants; `flywill drives` lists the choices."""
    drive_options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The drive's own settings, as NAME=VALUE."""

    def parsed_options(self) -> Settings:
        return drive_class(self.drive).Options.parse(self.drive_options)

    def build_drive(self, feature_dim: int) -> "Drive":
        return drive_class(self.drive)(self.parsed_options(), feature_dim)
