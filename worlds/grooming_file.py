"""Read a user's grooming recording: a table with a column per joint angle."""

import csv
import math
from os import PathLike
from pathlib import Path

import numpy as np

from flywill.cells import as_number, split_cells
from flywill.errors import FlywillError
from flywill.worlds.grooming import GROOMING_DOFS, Grooming

MAX_BYTES = 50_000_000
_TIME = "time_s"
_DEFAULT_FRAME_RATE_HZ = 100.0
_SEPARATORS = ",;\t| "


def read_grooming(path: str | PathLike[str]) -> Grooming:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise FlywillError("it is over 50 MB: keep only the frames to be looped")
        return _parse(text.splitlines())
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text: save it as CSV UTF-8"
    except OSError as error:
        problem = f"{error.strerror}: check the path"
    except (FlywillError, csv.Error) as error:
        problem = str(error)
    raise FlywillError(f"cannot use the grooming recording {path}: {problem}")


def _parse(lines: list[str]) -> Grooming:
    header_line, separator, names = _find_header(lines)
    if missing := [dof for dof in GROOMING_DOFS if dof not in names]:
        raise FlywillError(f"it has no column {missing[0]}: add it, in radians")
    wanted = [*GROOMING_DOFS, _TIME] if _TIME in names else list(GROOMING_DOFS)
    if repeated := [name for name in wanted if names.count(name) > 1]:
        raise FlywillError(f"it has two columns named {repeated[0]}: remove one")
    columns = [names.index(name) for name in wanted]

    frames, header = [], _split(lines[header_line - 1], separator)
    for line_number, line in enumerate(lines[header_line:], header_line + 1):
        cells = _split(line, separator)
        if not any(cells) or cells == header or cells[0].startswith("#"):
            continue
        if len(cells) <= max(columns) or any(cells[len(names) :]):
            raise FlywillError(
                f"line {line_number} has {len(cells)} cells under {len(names)} column names: "
                "correct or remove that line"
            )
        frames.append([_number(cells[column], names[column], line_number) for column in columns])
    if len(frames) < 2:
        raise FlywillError("it has fewer than two frames: add a row per frame")

    table = np.array(frames)
    angles = table[:, : len(GROOMING_DOFS)]
    if (largest := np.abs(angles).max()) > 2 * np.pi:
        raise FlywillError(f"an angle reaches {largest:g}: convert degrees to radians")
    rate_hz = _frame_rate_hz(table[:, -1]) if _TIME in names else _DEFAULT_FRAME_RATE_HZ
    return Grooming(angles.copy(), rate_hz)


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line number, separator and names of the first line that names joints."""
    for line_number, line in enumerate(lines[:100], 1):
        for separator in _SEPARATORS:
            names = _split(line, separator)
            if len(set(names) & set(GROOMING_DOFS)) > 1:
                return line_number, separator, _with_time_named(names)
    raise FlywillError(f"no line names its columns: add a header such as {GROOMING_DOFS[0]},...")


def _with_time_named(names: list[str]) -> list[str]:
    """Spellings of `time_s` count as it; another unit must not pass for a missing column."""
    letters = {name: "".join(filter(str.isalpha, name)) for name in names}
    unclear = [name for name in names if letters[name].startswith("time")]
    if unclear and "times" not in letters.values():
        raise FlywillError(f"the unit of column {unclear[0]} is unclear: give seconds, as {_TIME}")
    return [_TIME if letters[name] == "times" else name for name in names]


def _split(line: str, separator: str) -> list[str]:
    return [cell.strip().lower() for cell in split_cells(line.strip(" "), separator)]


def _number(cell: str, column: str, line_number: int) -> float:
    if not math.isfinite(value := as_number(cell)):
        raise FlywillError(f"line {line_number} has {cell[:30]!r} as {column}: give a number")
    return value


def _frame_rate_hz(times_s: np.ndarray) -> float:
    steps_s = np.diff(times_s)
    period_s = steps_s.mean()
    # Wide enough for rounded time stamps, narrow enough to notice a dropped frame.
    if period_s <= 0 or np.abs(steps_s - period_s).max() > 0.4 * period_s:
        raise FlywillError(f"{_TIME} does not rise in even steps: sort or resample the frames")
    if period_s >= 1:
        raise FlywillError(f"its frames are {period_s:g} s apart: give {_TIME} in seconds")
    return round(1 / period_s, 6)
