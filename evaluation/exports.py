"""A report's figures and tables as files of their own."""

import base64
import io
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa
import pyarrow.csv

from flywill.storage.folder import Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Table = list[dict[str, Any]]

_LIST = ".written"
_OPENS_A_FORMULA = "=", "+", "-", "@", "\t", "\r"


class Exports:
    """The folder STEM_files. Leaving the block removes what only an earlier report put there."""

    def __init__(self, parent: Folder, stem: str) -> None:
        self._folder = parent / f"{stem}_files"
        self._written: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        earlier = self._folder.read(_LIST).decode().split() if self._folder.has(_LIST) else []
        if failure is None:
            for name in set(earlier).intersection(self._folder.names()) - self._written:
                self._folder.delete(name)
            self._folder.write(_LIST, " ".join(sorted(self._written)).encode())

    def figure(self, name: str, figure: "Figure") -> str:
        """Write it as SVG, and return a picture to embed in the page."""
        drawing, picture = io.BytesIO(), io.BytesIO()
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
        self._folder.write(self._named(name, "svg"), drawing.getvalue())
        figure.set_layout_engine(None)  # layout is slow, and one serves both
        figure.savefig(picture, format="png", dpi=130, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()

    def table(self, name: str, rows: Table) -> None:
        if not rows:
            return
        self._folder.write_table(self._named(name, "parquet"), pa.Table.from_pylist(rows))
        cells = [{column: _as_cell(value) for column, value in row.items()} for row in rows]
        with self._folder.create(self._named(name, "csv")) as stream:
            pyarrow.csv.write_csv(pa.Table.from_pylist(cells), stream)

    def _named(self, stem: str, suffix: str) -> str:
        self._written.add(name := f"{stem}.{suffix}")
        return name


def _as_cell(value: object) -> object:
    """Names come from users, and a spreadsheet must not run them."""
    if isinstance(value, list):
        value = " ".join(f"{number:.6g}" for number in value)
    return f"'{value}" if isinstance(value, str) and value.startswith(_OPENS_A_FORMULA) else value
