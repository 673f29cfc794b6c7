"""A folder, on this machine or in an object store, whose files appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileType

from flywill.errors import FlywillError
from flywill.storage import locks
from flywill.storage.places import Location, file_system, resolve
from flywill.storage.tables import from_parquet, parquet_writer

__all__ = ["Folder", "Location"]

_LOCK = ".lock"


class Folder:
    def __init__(self, location: Location) -> None:
        self.scheme, self.path = resolve(location)
        """Such as "s3://", or else empty; and the path within that store."""
        self._files = file_system(self.scheme, self.path)

    def __str__(self) -> str:
        return f"{self.scheme}{self.path}"

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.locate(name))

    @property
    def parent(self) -> "Folder":
        return Folder(f"{self.scheme}{self.path.parent}")

    def locate(self, name: str) -> Path | str:
        """A file's path, or its address in an object store."""
        return f"{self}/{name}" if self.scheme else self.path / name

    def is_file(self) -> bool:
        return self._files.get_file_info(str(self.path)).is_file

    def has(self, name: str) -> bool:
        return self._files.get_file_info(str(self.path / name)).type != FileType.NotFound

    def names(self) -> list[str]:
        """Sorted, without locks and unfinished files, whose names begin with a dot."""
        entries = self._files.get_file_info(FileSelector(str(self.path), allow_not_found=True))
        return sorted(entry.base_name for entry in entries if entry.base_name[0] != ".")

    def read(self, name: str) -> bytes:
        with self._files.open_input_file(str(self.path / name)) as file:
            return file.read()

    def read_json(
        self, name: str, kind: type[list] | type[dict], if_damaged: str, *keys: str
    ) -> Any:
        """A list, or a dict with those keys. `if_damaged` tells the user what to do next."""
        with suppress(ValueError):
            content = json.loads(self.read(name))
            if isinstance(content, kind) and all(key in content for key in keys):
                return content
        raise FlywillError(f"{self.locate(name)} is damaged: {if_damaged}")

    def read_table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        try:
            with self._files.open_input_file(str(self.path / name)) as file:
                return from_parquet(file, self.locate(name), columns)
        except (FlywillError, FileNotFoundError):
            self.has(name)  # a store that has gone away says so here: the file may well be sound
            raise FlywillError(
                f"{self.locate(name)} is damaged or missing: restore it, or delete what is left"
            ) from None

    @contextmanager
    def create(self, name: str) -> Iterator[pa.NativeFile]:
        """A stream that replaces the named file only once it is complete and on the disk."""
        path = self.path / name
        partial = path.with_name(f".{path.name}.partial")
        try:
            if not self.scheme:
                self._files.create_dir(str(path.parent))
            with self._files.open_output_stream(str(partial), compression=None) as stream:
                yield stream
            self._flush_to_disk(partial)
            self._files.move(str(partial), str(path))
            self._flush_to_disk(path.parent)
        except BaseException as error:
            with suppress(OSError):
                self._files.delete_file(str(partial))
            if isinstance(error, OSError):
                reason = os.strerror(error.errno) if error.errno else error
                raise type(error)(f"cannot write {self.locate(name)}: {reason}") from None
            raise

    @contextmanager
    def create_table(self, name: str, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
        with self.create(name) as stream, parquet_writer(stream, schema) as writer:
            yield writer

    def write(self, name: str, content: bytes) -> None:
        with self.create(name) as stream:
            stream.write(content)

    def write_table(self, name: str, table: pa.Table) -> None:
        with self.create_table(name, table.schema) as writer:
            writer.write_table(table)

    def delete(self, name: str) -> None:
        self._files.delete_file(str(self.path / name))

    def locked(self) -> AbstractContextManager[None]:
        """Be the only writer. The lock is freed however the process ends."""
        busy = FlywillError(f"another process is writing to {self}: wait for it, or stop it first")
        if self.scheme:
            return locks.leased(self._files, str(self.path / _LOCK), busy)
        self._files.create_dir(str(self.path))
        return locks.held(self.path / _LOCK, busy)

    def is_locked(self) -> bool:
        if self.scheme:
            return locks.is_leased(self._files, str(self.path / _LOCK))
        return self.has(_LOCK) and locks.is_held(self.path / _LOCK)

    def _flush_to_disk(self, path: Path) -> None:
        if self.scheme:
            return
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
