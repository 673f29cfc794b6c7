"""Settings as TOML."""

import os
import tomllib
from typing import Any

import tomli_w

from flywill.errors import FlywillError
from flywill.storage.bundle import FORMAT_VERSION, check_format
from flywill.storage.folder import Folder, Location

MAX_BYTES = 100_000


def read_toml(location: Location) -> dict[str, Any]:
    """A user's file, on this machine."""
    try:
        with open(os.path.expanduser(location), "rb") as file:
            return _parse(file.read(MAX_BYTES + 1), location)
    except OSError as error:
        raise FlywillError(f"cannot read {location}: {error.strerror}; check the path") from None


def read_stored_toml(folder: Folder, name: str) -> dict[str, Any]:
    return _parse(folder.read(name), folder.locate(name))


def store_toml(folder: Folder, name: str, values: dict[str, Any]) -> None:
    folder.write(name, tomli_w.dumps({"format_version": FORMAT_VERSION} | values).encode())


def _parse(content: bytes, where: object) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise FlywillError(f"{where} is over 100 kB: name a TOML file of settings")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise FlywillError(f"{where} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise FlywillError(f"{where} is not valid TOML: correct this: {error}") from None
    except RecursionError:
        raise FlywillError(f"{where} is nested too deeply: settings have two levels") from None
    check_format(values.pop("format_version", FORMAT_VERSION), where)
    return values
