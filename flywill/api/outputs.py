"""Where a command writes its one file."""

from pathlib import Path

from flywill.errors import FlywillError
from flywill.storage.folder import Folder, Location


def output_file(location: Location, default_name: str) -> Path:
    """Insisting on the suffix keeps a slip from overwriting some other kind of file."""
    path, suffix = Folder(location).path, Path(default_name).suffix
    if path.is_dir() or not (path.suffix or path.exists()):
        return path / default_name
    if path.suffix.lower() != suffix:
        raise FlywillError(f"cannot write {location}: name a folder, or a file ending in {suffix}")
    return path
