"""Find trials in folders, and stream them out of archives."""

import gzip
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from flywill.datasets.physion.names import scenario_of, split_of, stimulus_id
from flywill.errors import FlywillError
from flywill.storage.places import Location, local_input

_TRIALS, _ARCHIVES = (".hdf5", ".h5"), (".tar.gz", ".tgz", ".tar")
_MAX_MEMBER_BYTES = 4_000_000_000


class Entry(NamedTuple):
    where: str
    name: str
    folders: Sequence[str]
    size_bytes: int
    content: Callable[[], Path | bytes]
    """For a member of an archive, this works only until the next entry is taken."""
    offset_bytes: int = 0
    """How much of the archive has been read."""

    @property
    def scenario(self) -> str:
        if scenario := scenario_of(self.name, self.folders):
            return scenario
        raise FlywillError("its scenario is unknown: put it in a folder such as Collide")


def choose_split(folders: Sequence[str], given: str | None) -> str:
    """Training trials reuse the test stimuli's names, so a mix-up would rate the wrong scenes."""
    named = split_of(folders)
    if given and named not in (given, None, "readout"):
        raise FlywillError(
            f"its folder or archive says {named}, not {given}: leave out --split, or rename that"
        )
    as_in_a_test_archive = {"hdf5s", "hdf5s-redyellow"} & set(folders)
    if split := named or given or (as_in_a_test_archive and "test"):
        return split
    raise FlywillError("no folder says what it is for: give --split test or --split train")


class File(NamedTuple):
    path: Path
    folders: tuple[str, ...]
    """Those that may tell its scenario and split, nearest first."""

    @property
    def is_archive(self) -> bool:
        return self.path.name.lower().endswith(_ARCHIVES)

    @property
    def size_kb(self) -> int:
        return self.path.stat().st_size // 1000 if self.path.exists() else 0

    @property
    def identity(self) -> str:
        """Enough to know an archive again without reading 70 GB."""
        status = self.path.stat()
        return f"{self.path.name} {status.st_size} {status.st_mtime_ns}"

    def entries(self) -> Iterator[Entry]:
        path = self.path
        if not self.is_archive:
            size_bytes = path.stat().st_size if path.exists() else 0
            yield Entry(str(path), stimulus_id(path.name), self.folders, size_bytes, path.absolute)
            return
        with _explaining_damage(), path.open("rb") as file:
            # gzip's own reader checks the checksum at the end, which tarfile's would not.
            stream: Any = file if path.suffix.lower() == ".tar" else gzip.open(file)  # noqa: SIM115
            with tarfile.open(None, "r:", stream) as archive:
                for member in archive:
                    *inner, name = PurePosixPath("/", member.name).parts
                    if member.isfile() and _is_one_of(name, _TRIALS):
                        where, folders = f"{path}:{member.name}", (*inner[::-1], *self.folders)
                        content = partial(_member, archive, member)
                        yield Entry(
                            where, stimulus_id(name), folders, member.size, content, file.tell()
                        )
            while stream.read(2**20):
                pass


def find_files(sources: Sequence[Location], split: str | None) -> list[File]:
    if not sources:
        raise FlywillError("there is nothing to convert: name a folder, an archive or a trial")
    files = []
    for source in map(local_input, sources):
        paths = [source]
        if source.is_dir():
            walk = source.walk(follow_symlinks=True)
            paths = [folder / name for folder, _, names in walk for name in names]
        found = sorted(path for path in paths if _is_one_of(path.name, _TRIALS + _ARCHIVES))
        if not found:
            raise FlywillError(f"{source} holds no .hdf5 or .tar.gz file: name Physion's trials")
        # One folder above the source counts too, as Collide does above hdf5s.
        above = (source if source.is_dir() else source.parent).parent.parent
        for path in found:
            folders = path.parent.relative_to(above).parts[::-1]
            file = File(path, folders)
            files.append(File(path, (path.name, *folders)) if file.is_archive else file)
    for file in files:
        try:
            if split_of(file.folders) or not file.is_archive:
                choose_split(file.folders, split)
        except FlywillError as error:
            raise FlywillError(f"{file.path}: {error}") from None
    return files


def _is_one_of(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")  # such as macOS's ._NAME


def _member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    if member.size > _MAX_MEMBER_BYTES:
        raise FlywillError(
            f"{member.name} is over 4 GB: unpack the archive, and convert its folder"
        )
    with _explaining_damage():
        return archive.extractfile(member).read()  # type: ignore[union-attr]


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        raise FlywillError(f"the archive is cut short or damaged ({error})") from None
