"""Find trials in folders, and stream them out of archives."""

import gzip
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from flywill.datasets.physion.names import scenario_of, split_of, stimulus_id
from flywill.errors import FlywillError
from flywill.storage.places import Location, local_input

_TRIALS, _ARCHIVES = (".hdf5", ".h5"), (".tar.gz", ".tgz", ".tar")
_MAX_MEMBER_BYTES = 4_000_000_000


class Entry(NamedTuple):
    where: str
    name: str
    scenario: str | None
    split: str | None
    content: Callable[[], Path | bytes]
    """For a member of an archive, this works only until the next entry is taken."""


class File(NamedTuple):
    path: Path
    folders: tuple[str, ...]
    """Those that may tell its scenario and split, nearest first."""

    @property
    def is_archive(self) -> bool:
        return self.path.name.lower().endswith(_ARCHIVES)

    @property
    def identity(self) -> str:
        """Enough to know an archive again without reading 70 GB."""
        status = self.path.stat()
        return f"{self.path.name} {status.st_size} {status.st_mtime_ns}"

    def entries(self) -> Iterator[Entry]:
        if not self.is_archive:
            yield _entry(str(self.path), self.path.name, self.folders, self.path.absolute)
            return
        try:
            # gzip's own reader checks the checksum at the end, which tarfile's would not.
            opener = open if self.path.suffix.lower() == ".tar" else gzip.open
            with opener(self.path, "rb") as stream, tarfile.open(None, "r:", stream) as archive:
                for member in archive:
                    *inner, name = PurePosixPath("/", member.name).parts
                    if member.isfile() and _is_one_of(name, _TRIALS):
                        folders = *inner[::-1], self.path.name, *self.folders
                        content = partial(_member, archive, member)
                        yield _entry(f"{self.path}:{member.name}", name, folders, content)
                while stream.read(2**20):
                    pass
        except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
            raise FlywillError(f"the archive is cut short or damaged ({error})") from None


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
        files += [File(path, path.parent.relative_to(above).parts[::-1]) for path in found]
    for file in files:
        if not (split or file.is_archive or split_of(file.folders)):
            raise FlywillError(
                f"no folder says what {file.path} is for: give --split test or train"
            )
    return files


def _is_one_of(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")  # such as macOS's ._NAME


def _entry(
    where: str, file_name: str, folders: Sequence[str], content: Callable[[], Path | bytes]
) -> Entry:
    name = stimulus_id(file_name)
    return Entry(where, name, scenario_of(name, folders), split_of(folders), content)


def _member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    if member.size > _MAX_MEMBER_BYTES:
        raise FlywillError(
            f"{member.name} is over 4 GB: unpack the archive, and convert its folder"
        )
    try:
        return archive.extractfile(member).read()  # type: ignore[union-attr]
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        raise FlywillError(f"the archive is cut short or damaged ({error})") from None
