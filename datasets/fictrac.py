"""Read FicTrac's `.dat` files, as it writes them or as a spreadsheet saved them again."""

import csv
import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from flywill.cells import as_number, split_cells
from flywill.datasets.motion import LONGEST_S, BallMotion
from flywill.errors import FlywillError

MAX_BYTES = 4_000_000_000
_SEPARATORS = ";\t|, "
_COLUMNS = range(23, 31)
_UNTOUCHED_COLUMNS = 23, 25
_LINES_BEFORE_DATA = _ROWS_TO_FIND_COLUMNS = 100
# FicTrac's own numbers, from 1.
_COUNTER, _LAB_ROTATION, _SPEED, _TIME_MS = 1, (6, 7, 8), 19, 22
_FASTEST_RAD_PER_FRAME = 10
_PLAUSIBLE_HZ = 5, 2000

type Row = tuple[int, list[str]]
"""A line's number, and its cells."""


def read_fictrac(path: Path, rate_hz: float | None = None) -> tuple[BallMotion, list[str]]:
    """The ball's motion, and warnings."""
    if path.stat().st_size > MAX_BYTES:
        raise FlywillError("it is over 4 GB: split it into shorter recordings")
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines, counter, *rotations, speed, times_ms = _table(_data_rows(file)).T
    except (UnicodeDecodeError, csv.Error):
        raise FlywillError(
            "it is not UTF-8 text: name FicTrac's .dat file, or save it so"
        ) from None

    if len(counter) < 2:
        raise FlywillError("it has one frame only: name a longer recording")
    steps = np.diff(counter)
    if len(wrong := np.flatnonzero((steps < 1) | (steps % 1 != 0))):
        raise FlywillError(
            f"the frame counter goes from {counter[wrong[0]]:g} to {counter[wrong[0] + 1]:g} "
            f"at line {lines[wrong[0] + 1]:.0f}: keep one recording in a file, in order"
        )
    if len(wrong := np.flatnonzero(speed > _FASTEST_RAD_PER_FRAME)):
        raise FlywillError(
            f"tracking failed at line {lines[wrong[0]]:.0f}, where the ball turns "
            f"{speed[wrong[0]]:g} rad in a frame: track the video again"
        )
    warnings = (
        [f"the frame counter skips {(steps - 1).sum():.0f} frames"] if steps.max() > 1 else []
    )
    if not _speed_fits(rotations[0], rotations[1], speed):
        warnings.append("column 19 is not the speed in columns 6 and 7: are they FicTrac's own?")
    if rate_hz is None:
        rate_hz, usual_hz = _frame_rates_hz(np.diff(times_ms) / steps)
        if abs(usual_hz / rate_hz - 1) > 0.01:
            warnings.append(
                f"its median frame gives {rate_hz:.1f} Hz, but the mean gives {usual_hz:.1f}: "
                "look for lost time in column 22, or give the true one as --rate-hz"
            )
    times_s = (counter - counter[0]) / rate_hz
    if times_s[-1] > LONGEST_S:
        raise FlywillError("its frame counter spans over 48 hours: split it, or check --rate-hz")
    return BallMotion(times_s, np.stack(rotations, 1)), warnings


def _data_rows(file: Iterable[str]) -> Iterator[Row]:
    """Without titles, headers, comments and empty rows."""
    lines = (line.strip(" \r\n") for line in file)
    head = list(islice(lines, _LINES_BEFORE_DATA))
    first, separator = _find_data(head)
    header = _cells(head[first - 1], separator) if first else None
    filled, width = len(_cells(head[first], separator)), len(split_cells(head[first], separator))
    for number, line in enumerate(chain(head[first:], lines), first + 1):
        cells = _without_blank_end(whole := split_cells(line, separator))
        comment = line.startswith("#") and len(cells) not in _COLUMNS  # unlike #VALUE!
        if cells and cells != header and not comment:
            # A column added at the end may be blank in some rows.
            yield number, whole[:filled] if len(whole) == width else cells


def _find_data(lines: list[str]) -> tuple[int, str]:
    """The first line that is mostly numbers, and its separator."""
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            numbers = list(map(as_number, _cells(line, separator)))
            # pandas names columns 0, 1, 2 and so on.
            numbered = (np.diff(numbers) == 1).sum() > len(numbers) / 2
            finite = np.isfinite(numbers)
            if finite.sum() >= _COLUMNS.start - 3 and finite.mean() > 0.75 and not numbered:
                return index, separator
    raise FlywillError("no line holds FicTrac's 23 or 25 numbers: name FicTrac's .dat file")


def _cells(line: str, separator: str) -> list[str]:
    return _without_blank_end(split_cells(line, separator))


def _without_blank_end(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _table(rows: Iterator[Row]) -> np.ndarray:
    """Line numbers, and the columns that we use."""
    head = list(islice(rows, _ROWS_TO_FIND_COLUMNS))
    width = len(head[0][1])
    added = _added_columns([cells for _, cells in head if len(cells) == width])
    columns, table = [added + n for n in (_COUNTER, *_LAB_ROTATION, _SPEED, _TIME_MS)], []
    for line, cells in chain(head, rows):
        if len(cells) != width:
            raise FlywillError(
                f"line {line} has {len(cells)} cells, not {width}: correct or remove that line"
            )
        table.append([line, *(as_number(cells[column - 1]) for column in columns)])
        if not math.isfinite(sum(table[-1])):
            column = columns[np.isfinite(table[-1][1:]).argmin()]
            raise FlywillError(
                f"line {line} has {cells[column - 1][:30]!r} in column {column}: "
                "correct or remove that line"
            )
    return np.array(table)


def _added_columns(rows: list[list[str]]) -> int:
    """How many come before FicTrac's own, which show themselves by their speed."""
    columns = np.array([list(map(as_number, cells)) for cells in rows]).T
    for added in range(len(columns) - _COLUMNS.start + 1):
        if _speed_fits(*columns[[added + n - 1 for n in (*_LAB_ROTATION[:2], _SPEED)]]):
            return added
    if len(columns) in _UNTOUCHED_COLUMNS:
        return 0
    raise FlywillError(
        f"its {len(columns)} columns are not FicTrac's 23 or 25, in order: name FicTrac's .dat file"
    )


def _speed_fits(about_x: np.ndarray, about_y: np.ndarray, speed: np.ndarray) -> bool:
    """Allowing for a spreadsheet's rounding, and for a few bad rows."""
    return bool(np.isclose(np.hypot(about_x, about_y), speed, 0.01, 1e-4).mean() > 0.9)


def _frame_rates_hz(periods_ms: np.ndarray) -> tuple[float, float]:
    """By the median, and by the mean without jumps back, or that from an epoch time in row 1."""
    median_ms = float(np.median(periods_ms))
    if not 1000 / _PLAUSIBLE_HZ[1] <= median_ms <= 1000 / _PLAUSIBLE_HZ[0]:
        raise FlywillError(f"column 22 puts its frames {median_ms:g} ms apart: give --rate-hz")
    usual_ms = [median_ms, *periods_ms[1:][periods_ms[1:] >= 0]]
    return 1000 / median_ms, 1000 / float(np.mean(usual_ms))
