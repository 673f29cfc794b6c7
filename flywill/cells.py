"""The cells of a table of numbers, however a spreadsheet saved it."""

import csv
import math


def split_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def as_number(cell: str) -> float:
    """NaN if it is none. A comma is a decimal mark, so this suits numbers without thousands."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan
