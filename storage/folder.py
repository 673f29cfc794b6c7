"""A folder whose files appear whole or not at all."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileType, LocalFileSystem

from flywill.errors import FlywillError

type Location = str | os.PathLike[str]

_LOCK = ".lock"


class Folder:
    def __init__(self, location: Location) -> None:
        if "://" in str(location):
            raise FlywillError(f"{location} is not a local path: give a folder on this machine")
        self.path = Path(os.path.expanduser(location)).absolute()
        self._files = LocalFileSystem()

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.path / name)

    def has(self, name: str) -> bool:
        return self._files.get_file_info(str(self.path / name)).type != FileType.NotFound

    def names(self) -> list[str]:
        """Sorted, without locks and unfinished files, whose names begin with a dot."""
        entries = self._files.get_file_info(FileSelector(str(self), allow_not_found=True))
        return sorted(entry.base_name for entry in entries if entry.base_name[0] != ".")

    def read(self, name: str) -> bytes:
        with self._files.open_input_file(str(self.path / name)) as file:
            return file.read()

    def read_table(self, name: str, columns: list[str] | None = None) -> pa.Table:
        try:
            with pq.ParquetFile(
                str(self.path / name), filesystem=self._files, page_checksum_verification=True
            ) as file:
                return file.read(columns)
        except (pa.ArrowException, OSError):
            raise FlywillError(
                f"{self.path / name} is damaged or missing: restore it, or delete what is left"
            ) from None

    @contextmanager
    def create(self, name: str) -> Iterator[pa.NativeFile]:
        """A stream that replaces the named file only once it is complete and on the disk."""
        self._files.create_dir(str(self))
        partial = self.path / f".{name}.partial"
        try:
            with self._files.open_output_stream(str(partial), compression=None) as stream:
                yield stream
            _flush_to_disk(partial)
            self._files.move(str(partial), str(self.path / name))
            _flush_to_disk(self.path)
        finally:
            partial.unlink(missing_ok=True)

    @contextmanager
    def create_table(self, name: str, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
        with (
            self.create(name) as stream,
            pq.ParquetWriter(
                stream, schema, use_dictionary=False, compression="zstd", write_page_checksum=True
            ) as writer,
        ):
            yield writer

    def write(self, name: str, content: bytes) -> None:
        with self.create(name) as stream:
            stream.write(content)

    def delete(self, name: str) -> None:
        self._files.delete_file(str(self.path / name))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer. The system releases the lock however the process ends."""
        self._files.create_dir(str(self))
        with (self.path / _LOCK).open("a") as lock:
            if not _acquire(lock.fileno(), fcntl.LOCK_EX):
                time.sleep(0.2)  # it may have been `is_locked` taking a look
                if not _acquire(lock.fileno(), fcntl.LOCK_EX):
                    raise FlywillError(
                        f"another process is writing to {self}: wait for it, or stop it first"
                    )
            yield

    def is_locked(self) -> bool:
        if not self.has(_LOCK):
            return False
        with (self.path / _LOCK).open() as lock:
            return not _acquire(lock.fileno(), fcntl.LOCK_SH)


def _acquire(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
