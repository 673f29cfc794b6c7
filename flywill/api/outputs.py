"""Where a command writes its one file."""

from pathlib import PurePath

from flywill.errors import FlywillError
from flywill.storage.folder import Folder, Location


def output_file(location: Location, default_name: str) -> tuple[Folder, str]:
    """Insisting on the suffix keeps a slip from overwriting some other kind of file."""
    named, suffix = Folder(location), PurePath(default_name).suffix
    if not named.is_file() and (not named.path.suffix or named.has("")):
        return named, default_name
    if named.path.suffix.lower() != suffix:
        raise FlywillError(f"cannot write {location}: name a folder, or a file ending in {suffix}")
    return named.parent, named.path.name
