"""A model's stored scores: a file per stimulus, and one table of totals."""

import hashlib
import json

import numpy as np
import pyarrow as pa

from flywill.errors import FlywillError
from flywill.evaluation.physion.settings import ScoreSettings
from flywill.storage.model_folder import ModelFolder

_TOTALS = "scores.parquet"


class Scores:
    """A file per stimulus, for one choice of checkpoints."""

    def __init__(self, model: ModelFolder, name: str) -> None:
        self._model, self._name = model, name
        self.folder = model.folder / "scores" / name

    @staticmethod
    def planned(model: ModelFolder, settings: ScoreSettings) -> "Scores":
        plan = json.dumps([sorted(set(settings.grid)), sorted(set(settings.deltas))])
        return Scores(model, hashlib.sha256(plan.encode()).hexdigest()[:8])

    @staticmethod
    def exist(model: ModelFolder) -> bool:
        return model.folder.has(_TOTALS)

    @staticmethod
    def latest(model: ModelFolder) -> tuple["Scores", pa.Table]:
        """Those that were last asked for, and their totals."""
        if not Scores.exist(model):
            raise FlywillError(f"{model.folder} has no scores: run `flywill physion score` first")
        totals = model.folder.read_table(_TOTALS)
        return Scores(model, totals.schema.metadata[b"scores"].decode()), totals

    def finished(self) -> set[str]:
        return {name.removesuffix(".parquet") for name in self.folder.names()}

    def save(self, key: str, content: bytes) -> None:
        self.folder.write(f"{key}.parquet", content)

    def per_step(self, key: str) -> dict[str, np.ndarray]:
        rows = self.folder.read_table(f"{key}.parquet").to_pylist()
        return {row["reward"]: np.array(row["per_step"]) for row in rows if row["per_step"]}

    def save_totals(self, keys: list[str]) -> str:
        """Write one table, with a row per stimulus and a column per function. Returns its place."""
        rows = []
        for key in keys:
            table = self.folder.read_table(f"{key}.parquet", ["reward", "total"])
            totals = dict(zip(*table.to_pydict().values(), strict=True))
            rows.append(json.loads(table.schema.metadata[b"facts"]) | totals)
        table = pa.Table.from_pylist(rows).replace_schema_metadata({"scores": self._name})
        self._model.folder.write_table(_TOTALS, table)
        return str(self._model.folder.locate(_TOTALS))
