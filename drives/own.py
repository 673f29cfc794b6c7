"""A drive of the user's own. Its one file travels as text, so workers need no copy on disk."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from flywill.errors import FlywillError, suggest

if TYPE_CHECKING:
    from flywill.drives.base import Drive

MAX_BYTES = 1_000_000


def names_a_file(drive: str) -> bool:
    return ":" in drive or drive.lower().endswith(".py")


class DriveFile(NamedTuple):
    file_name: str
    class_name: str
    source: bytes

    @staticmethod
    def read(named: str) -> "DriveFile":
        """From `FILE.py:CLASS`. Nothing runs yet."""
        location, _, class_name = named.rpartition(":")
        if not location or not class_name.isidentifier():
            raise FlywillError(f"{named} names no file and class: write --drive FILE.py:CLASS")
        path = Path(location).expanduser()
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise FlywillError(f"cannot read {path}: {error.strerror}; check the path") from None
        if len(source) > MAX_BYTES:
            raise FlywillError(f"{path} is over 1 MB: name the Python file that holds the drive")
        return DriveFile(path.name, class_name, source)

    @property
    def name(self) -> str:
        """As saved with a run: without the folder."""
        return f"{self.file_name}:{self.class_name}"

    def same_code(self, source: bytes) -> bool:
        """Comments, layout and line endings aside. Neither side runs."""
        with explaining_errors(self):
            return ast.dump(ast.parse(self.source, self.file_name)) == ast.dump(ast.parse(source))

    def load(self) -> "type[Drive]":
        from flywill.drives.base import Drive

        module = _run(self.file_name, self.source)
        drives = {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, Drive) and value is not Drive
        }
        if not drives:
            raise FlywillError(f"{self.file_name} has no drive: subclass flywill.drives.base.Drive")
        if self.class_name not in drives:
            step = suggest(self.class_name, drives)
            raise FlywillError(f"{self.file_name} has no drive {self.class_name}: {step}")
        if not issubclass(drives[self.class_name].Options, Drive.Options):
            raise TypeError("Options must be a subclass of Drive.Options")
        return drives[self.class_name]


@contextmanager
def explaining_errors(file: DriveFile | None) -> Iterator[None]:
    """With a user's drive, turn any failure into one line that points into its file."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if file is None:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file.file_name]
        if isinstance(error, FlywillError) and not lines:
            raise
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == file.file_name:
            lines, cause = [error.lineno] if error.lineno else [], error.msg
        where = file.file_name + (f", line {lines[-1]}" if lines else "")
        raise FlywillError(
            f"{where}: {type(error).__name__}: {cause}; correct the drive and try again"
        ) from error


@cache
def _run(file_name: str, source: bytes) -> ModuleType:
    module = ModuleType(f"flywill_drive_{hashlib.sha256(source).hexdigest()[:12]}")
    sys.modules[module.__name__] = module  # dataclasses and pydantic look annotations up there
    exec(compile(source, file_name, "exec"), vars(module))
    return module
