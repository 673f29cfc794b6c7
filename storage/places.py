"""Where a user's path or address leads."""

import os
import re
from functools import cache
from pathlib import Path

from pyarrow.fs import FileSystem, LocalFileSystem

from flywill.errors import FlywillError

type Location = str | os.PathLike[str]

_STORES = "s3://", "gs://"
_IN_A_JOBS_FOLDER = re.compile(r".*/runtime_resources/working_dir_files/[^/]+")
_GOOGLE_LOGIN = "~/.config/gcloud/application_default_credentials.json"
_GOOGLE_SETTINGS = (
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GCE_METADATA_ROOT",
    "CLOUD_STORAGE_EMULATOR_ENDPOINT",
)


def resolve(location: Location) -> tuple[str, Path]:
    """The store's scheme, which is empty for this machine, and the path there."""
    text = os.fspath(location)
    # Path("s3://bucket") keeps one slash only.
    if address := re.fullmatch(r"(?is)(s3(?=:/)|gs(?=:/)|[a-z][\w+.-]*(?=://)):/+(.*)", text):
        scheme, path = f"{address[1].lower()}://", Path(address[2])
        if scheme not in _STORES or not re.fullmatch(r"\w[\w.-]*(/[^?]*)?", str(path)):
            raise FlywillError(
                f"that {scheme} address cannot be used: give a folder, s3://BUCKET/PATH or "
                "gs://BUCKET/PATH, with any credentials and endpoint in the environment"
            )
        return scheme, path
    path = Path(os.path.expanduser(text)).absolute()
    # Ray deletes a job's working directory when the job ends.
    if job := _IN_A_JOBS_FOLDER.match(str(path)):
        return "", Path(os.path.normpath(Path.home() / "flywill" / path.relative_to(job[0])))
    return "", path


def local_input(location: Location) -> Path:
    """Of a file or folder that must be on this machine. In a job, it may have come with the job."""
    scheme, written_by_us = resolve(location)
    if scheme:
        raise FlywillError(f"{location} is not on this machine: download it first")
    for path in Path(os.path.abspath(os.path.expanduser(location))), written_by_us:
        if path.exists():
            return path
    raise FlywillError(f"there is no {location}: check the path")


def file_system(scheme: str, path: Path) -> FileSystem:
    return _bucket(scheme, path.parts[0]) if scheme else LocalFileSystem()


@cache
def _bucket(scheme: str, name: str) -> FileSystem:
    """Neither client asks a cloud's metadata address for credentials, unless told to."""
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    logged_in = os.path.exists(os.path.expanduser(_GOOGLE_LOGIN))
    if scheme == "gs://" and not (logged_in or any(map(os.environ.get, _GOOGLE_SETTINGS))):
        raise FlywillError(
            "there are no Google credentials: run `gcloud auth application-default login` or, "
            "on Google Cloud, set GCE_METADATA_ROOT=metadata.google.internal"
        )
    # Google's client would otherwise retry for a quarter of an hour.
    return FileSystem.from_uri(f"{scheme}{name}" + "?retry_limit_seconds=60" * (scheme == "gs://"))[
        0
    ]
