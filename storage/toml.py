"""Settings as TOML."""

import os
import tomllib
from typing import Any

from flywill.errors import FlywillError
from flywill.storage.bundle import FORMAT_VERSION, check_format
from flywill.storage.folder import Location

MAX_BYTES = 100_000


def read_toml(location: Location) -> dict[str, Any]:
    try:
        with open(os.path.expanduser(location), encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise FlywillError(f"{location} is over 100 kB: name a TOML file of settings")
        values = tomllib.loads(text)
    except OSError as error:
        raise FlywillError(f"cannot read {location}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise FlywillError(f"{location} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise FlywillError(f"{location} is not valid TOML: correct this: {error}") from None
    except RecursionError:
        raise FlywillError(f"{location} is nested too deeply: settings have two levels") from None
    check_format(values.pop("format_version", FORMAT_VERSION), location)
    return values
