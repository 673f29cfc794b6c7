"""Named arrays and JSON facts in one safetensors file, under a checksum."""

import hashlib
import json
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from flywill.errors import FlywillError
from flywill.storage.folder import Folder

FORMAT_VERSION = 1
"""Of everything in a run folder."""

type Arrays = dict[str, np.ndarray]


class Bundle(NamedTuple):
    arrays: Arrays
    facts: dict[str, Any]


def sha256(arrays: Arrays) -> str:
    """A digest of names, types, shapes and values."""
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def check_format(version: object, what: object) -> None:
    if version != FORMAT_VERSION:
        raise FlywillError(
            f"{what} has format version {version}, and this flywill reads {FORMAT_VERSION}: "
            "upgrade flywill"
        )


def write_bundle(folder: Folder, name: str, bundle: Bundle) -> None:
    facts = json.dumps(bundle.facts)
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "facts": facts,
        "checksum": _checksum(bundle.arrays, facts),
    }
    folder.write(name, safetensors.numpy.save(bundle.arrays, metadata))


def read_bundle(folder: Folder, name: str, if_damaged: str) -> Bundle:
    """`if_damaged` tells the user what to do next."""
    content = folder.read(name)
    damaged = FlywillError(f"{folder.locate(name)} is damaged: {if_damaged}")
    try:
        arrays = safetensors.numpy.load(content)
        header_bytes = int.from_bytes(content[:8], "little")
        metadata = json.loads(content[8 : 8 + header_bytes])["__metadata__"]
        version = int(metadata["format_version"])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise damaged from None
    check_format(version, folder.locate(name))
    if metadata.get("checksum") != _checksum(arrays, metadata.get("facts", "")):
        raise damaged
    return Bundle(arrays, json.loads(metadata["facts"]))


def _checksum(arrays: Arrays, facts: str) -> str:
    return hashlib.sha256((sha256(arrays) + facts).encode()).hexdigest()
