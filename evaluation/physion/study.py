"""A static page that runs the paper's rating task on a folder of videos."""

import os
from pathlib import Path
from urllib.parse import quote

from flywill.datasets.physion.names import VIDEO_SUFFIXES, is_recoloured, stimulus_id
from flywill.errors import FlywillError
from flywill.evaluation.pages import render
from flywill.storage.folder import Folder

_MARK = b'content="flywill physion study"'


def write_study(videos: Path, folder: Folder, page: str, trials: int) -> int:
    """The page finds the videos by relative paths. Returns how many there are."""
    if folder.scheme or (folder.has(page) and _MARK not in folder.read(page)):
        raise FlywillError(f"cannot write {folder.locate(page)}: name a new file on this machine")
    files = (
        p for p in videos.rglob("*") if p.suffix.lower() in VIDEO_SUFFIXES and p.name[0] != "."
    )
    # Of a stimulus's several videos, the one in the colours that the paper's raters saw.
    by_preference = sorted(files, key=lambda path: (is_recoloured(str(path)), path))
    found: dict[str, Path] = {}
    for path in by_preference:
        first = found.setdefault(stimulus_id(path.name), path)
        if first != path and not is_recoloured(str(path)):
            raise FlywillError(f"{first} and {path} would be rated under one name: keep one")
    if not found:
        raise FlywillError(f"{videos} holds no .mp4 or .webm file: name a folder of videos")
    listed = [
        {"name": name, "url": "./" + quote(os.fsencode(os.path.relpath(path, folder.path)))}
        for name, path in found.items()
    ]
    text = render("physion/study.html", videos=listed, trials=min(trials, len(listed)))
    folder.write(page, text.encode())
    return len(listed)
