"""Read interest ratings: the lab's export of events, or a plain table with a row per rating."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from flywill.cells import split_cells
from flywill.datasets.physion.names import stimulus_id
from flywill.errors import FlywillError
from flywill.progress import say
from flywill.storage.places import Location, local_input

MAX_BYTES = 2_000_000_000
_LINES_BEFORE_HEADER = 100
_MAX_CELL_CHARACTERS = 10_000_000
_SEPARATORS = ",;\t|"
_NEEDED = {
    "stimulus": ("stimulusname", "stimulus", "stimulusid", "video"),
    "rater": ("gameid", "rater", "raterid", "participant", "participantid", "subject", "subjectid"),
    "rating": ("rating", "response", "interest", "interestingness"),
}
_HEADINGS = _NEEDED | {
    "event": ("trialtype",),
    "condition": ("condition",),
    "time": ("rt", "rtms"),
    "survey": ("responses",),
    "failed": ("comprehensioncheckfailed",),
}
_BLANKS = {"", "na", "n/a", "nan", "null", "none", "#n/a", "-"}
_TRUTHS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_PRACTICE = {"practice", "familiarization", "familiarisation"}


class Rating(NamedTuple):
    stimulus: str
    rater: str
    value: float
    response_ms: float
    """NaN where there is none."""


class Ratings(NamedTuple):
    rows: list[Rating]
    unfinished: set[str]
    failed: set[str]
    """The raters who failed the comprehension check."""
    repeats: int
    """Ratings left out because that rater had rated that stimulus before."""
    blanks: int


def read_ratings(locations: Sequence[Location]) -> Ratings:
    """A folder stands for the CSV files in it."""
    paths = []
    for given in map(local_input, locations):
        paths += (
            sorted(given.glob("[!.]*.csv", case_sensitive=False)) if given.is_dir() else [given]
        )
    firsts: dict[tuple[str, str], tuple[Rating, Path]] = {}
    began, finished, failed, left_out = set(), set(), set(), Counter[str]()
    for path in paths:
        own: set[tuple[str, str]] = set()
        for line, separator, row in _rows(path):
            where, rater = f"line {line} of {path}", row["rater"]
            if "survey" in row and "event" in row:
                began.add(rater)
                if row["survey"]:
                    finished.add(rater)
            if _truth(row.get("failed", ""), where):
                failed.add(rater)
            if not _is_rating(row):
                continue
            if not row["rating"] or (row.get("condition") == "" and "event" in row):
                left_out["blanks"] += 1
                continue
            rating = _rating(row, separator, where)
            key = rating.stimulus.lower(), rater
            first, first_path = firsts.setdefault(key, (rating, path))
            if first.value != rating.value and key not in own:
                raise FlywillError(
                    f"{where} and {first_path} differ on how {rater} rated {rating.stimulus}: "
                    "give each person a name of their own"
                )
            own.add(key)
            left_out["repeats"] += first is not rating
    if not firsts:
        raise FlywillError(f"{locations[0]} holds no rating: name a file with ratings from 1 to 5")
    rows = [rating for rating, _ in firsts.values()]
    return Ratings(rows, began - finished, failed, left_out["repeats"], left_out["blanks"])


def _rows(path: Path) -> Iterator[tuple[int, str, dict[str, str]]]:
    """The cells that we use, by our names for them, with blanks as empty text."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FlywillError(f"{path} is over 2 GB: split it into several files")
        with path.open(encoding="utf-8-sig", newline="") as file:
            csv.field_size_limit(_MAX_CELL_CHARACTERS)
            head = list(islice(file, _LINES_BEFORE_HEADER))
            start, separator, header = _find_header(head, path)
            columns = _columns(header)
            if "event" in columns and "survey" not in columns:
                say(f"warning: {path} has no column `responses`, to tell who did not finish")
            lines = chain(head[start:], file)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            for cells in reader:
                line, cells = start + reader.line_num, [cell.strip() for cell in cells]
                if any(cells[len(header) :]):
                    raise FlywillError(
                        f"line {line} of {path} has more cells than the header: "
                        "correct that line, or quote its text"
                    )
                cells += [""] * (len(header) - len(cells))
                row = {name: _unblanked(cells[at], name) for name, at in columns.items()}
                filled = [cell for cell in row.values() if cell]
                if len(filled) == 1:
                    _pass_over(filled[0], f"line {line} of {path}")
                elif filled and _heading(row["rating"]) not in _NEEDED["rating"]:  # a header again
                    yield line, separator, row
    except UnicodeDecodeError:
        raise FlywillError(f"{path} is not UTF-8 text: save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise FlywillError(f"{path} has a stray quotation mark ({error}): remove it") from None
    except OSError as error:
        raise FlywillError(f"cannot read {path}: {error.strerror}; check the path") from None


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            header = split_cells(line, separator)
            if _NEEDED.keys() <= _columns(header).keys():
                headings = [_heading(cell) for cell in header]
                for name, at in _columns(header).items():
                    if headings.count(headings[at]) > 1:
                        raise FlywillError(f"{path} has two columns for the {name}: keep one")
                return number, separator, header
    raise FlywillError(
        f"{path} has no header with stimulus, rater and rating: "
        "name the columns so, with a row for each rating"
    )


def _heading(cell: str) -> str:
    """Without case, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[^a-z]", "", cell.lower())


def _columns(header: list[str]) -> dict[str, int]:
    headings = [_heading(cell) for cell in header]
    found = {name: [h for h in known if h in headings] for name, known in _HEADINGS.items()}
    if "gameid" not in headings:  # not the lab's export, so these would mean something else
        del found["event"], found["survey"]
    return {name: headings.index(present[0]) for name, present in found.items() if present}


def _unblanked(cell: str, column: str) -> str:
    cell = cell.removeprefix("'")  # which keeps a spreadsheet from reading text as a formula
    if column == "rater":  # who may have the initials NA, or a number that was saved as 7.0
        return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.lower())
    return "" if cell.lower() in _BLANKS else cell


def _pass_over(text: str, where: str) -> None:
    """A line with one cell is a note, unless it is a row with another separator."""
    if any(text.count(separator) >= 2 for separator in _SEPARATORS) and re.search(r"\d", text):
        raise FlywillError(f"{where} has another separator than the header: use one throughout")
    say(f"warning: {where} is not a rating, and is passed over: {text[:60]!r}")


def _is_rating(row: dict[str, str]) -> bool:
    condition = row.get("condition", "").lower()
    if "event" not in row:
        return condition not in _PRACTICE
    return row["event"].lower() == "video-overlay-button-response" and condition in ("rating", "")


def _truth(cell: str, where: str) -> bool:
    word = cell.lower().removesuffix(".0").removesuffix(",0") or "false"
    if word not in _TRUTHS:
        raise FlywillError(
            f"{where} has {cell[:30]!r} for the comprehension check: write true or false"
        )
    return _TRUTHS[word]


def _rating(row: dict[str, str], separator: str, where: str) -> Rating:
    value, response_ms = (
        float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
        for cell in (row["rating"], row.get("time", ""))
    )
    if not 1 <= value <= 5:
        raise FlywillError(f"{where} has the rating {row['rating'][:30]!r}: give one from 1 to 5")
    if missing := [name for name in ("stimulus", "rater") if not row[name]]:
        raise FlywillError(f"{where} names no {missing[0]}: fill that in, or remove the line")
    marks = ",." if separator == ";" else ","  # where semicolons are used, 1.200 may be 1200
    if re.fullmatch(rf"\d{{1,3}}([{marks}]\d{{3}})+([.,]\d*)?", row.get("time", "")):
        raise FlywillError(
            f"{where} has the response time {row['time']}: "
            "save it in whole milliseconds, without thousands separators"
        )
    if row.get("time") and math.isnan(response_ms):
        raise FlywillError(f"{where} has the response time {row['time'][:30]!r}: give a number")
    return Rating(stimulus_id(row["stimulus"]), row["rater"], value, response_ms)
