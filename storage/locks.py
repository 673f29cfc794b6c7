"""One writer at a time: by the system's lock on this machine, and by a lease in an object store."""

import _thread
import fcntl
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyarrow.fs import FileSystem

_RENEWED_EVERY_S = 3
_LAPSES_AFTER_S = 12


@contextmanager
def held(path: Path, busy: Exception) -> Iterator[None]:
    with path.open("a") as lock:
        if not _acquire(lock.fileno(), fcntl.LOCK_EX):
            time.sleep(0.2)  # it may have been `is_held` taking a look
            if not _acquire(lock.fileno(), fcntl.LOCK_EX):
                raise busy
        yield


def is_held(path: Path) -> bool:
    with path.open() as lock:
        return not _acquire(lock.fileno(), fcntl.LOCK_SH)


@contextmanager
def leased(files: FileSystem, path: str, busy: Exception) -> Iterator[None]:
    """The holder keeps rewriting the file. One that stays the same was left by a dead process."""
    mine, released, lost = secrets.token_hex().encode(), threading.Event(), threading.Event()

    def content() -> bytes | None:
        with suppress(FileNotFoundError), files.open_input_file(path) as file:
            return file.read()
        return None

    def renew() -> None:
        with files.open_output_stream(path) as stream:
            stream.write(mine + secrets.token_hex().encode())

    def keep_renewing() -> None:
        while not released.wait(_RENEWED_EVERY_S):
            with suppress(OSError):  # the next real write will report it
                if (content() or mine).startswith(mine):
                    renew()
                else:  # we stalled for so long that another took over
                    lost.set()
                    return _thread.interrupt_main()

    if found := content():
        for _ in range(_LAPSES_AFTER_S):
            time.sleep(1)
            if content() not in (found, None):
                raise busy
    renew()
    time.sleep(0.2)  # of two that start together, the later write wins
    if not (content() or b"").startswith(mine):
        raise busy
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        if lost.is_set():
            raise busy
        with suppress(OSError):
            files.delete_file(path)


def is_leased(files: FileSystem, path: str) -> bool:
    changed_ns = files.get_file_info(path).mtime_ns
    return changed_ns is not None and time.time() - changed_ns / 1e9 < _LAPSES_AFTER_S


def _acquire(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
