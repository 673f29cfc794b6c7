"""An assay's folder: its plan, and a pair of Parquet files for each finished rollout."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from flywill.errors import FlywillError
from flywill.evaluation.recording import AGENT_LAYERS, VELOCITIES, Recording
from flywill.evaluation.settings import TurnSettings
from flywill.evaluation.turns import find_turns
from flywill.schema import Settings
from flywill.storage.bundle import FORMAT_VERSION, check_format
from flywill.storage.folder import Folder
from flywill.storage.run import Run
from flywill.worlds.interface import DECISION_S

_PLAN = "assay.json"


class Plan(Settings):
    """All that fixes a rollout, apart from its index. Equal plans share a folder."""

    trained_decisions: int
    weights_sha256: str
    physics: str
    decisions: int
    seed: int
    skills: tuple[int, ...] | None

    @property
    def minutes(self) -> float:
        return self.decisions * DECISION_S / 60

    @property
    def folder_name(self) -> str:
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return f"at-{self.trained_decisions}_{self.minutes:.4g}-min_{digest[:8]}"

    def skill_of(self, index: int) -> int | None:
        return self.skills[index % len(self.skills)] if self.skills else None


class Stretch(NamedTuple):
    """Consecutive rows of a rollout's two tables."""

    ball: pa.Table
    activity: pa.Table


class Assay:
    def __init__(self, folder: Folder, plan: Plan) -> None:
        self.folder, self.plan = folder, plan

    @staticmethod
    def planned(run: Run, plan: Plan) -> "Assay":
        return Assay(run.folder / "assays" / plan.folder_name, plan)

    @staticmethod
    def open(folder: Folder) -> "Assay":
        if not folder.has(_PLAN):
            raise FlywillError(f"{folder} is not an assay: name a folder in a run's assays/")
        values = folder.read_json(_PLAN, dict, "run that assay again", "format_version")
        check_format(values.pop("format_version"), folder)
        return Assay(folder, Plan.parse(values))

    @staticmethod
    def all_of(run: Run) -> list["Assay"]:
        """Those with a finished rollout, the least trained policy first."""
        parent = run.folder / "assays"
        assays = [Assay.open(parent / n) for n in parent.names() if (parent / n).has(_PLAN)]
        return sorted(filter(Assay.finished, assays), key=lambda a: a.plan.trained_decisions)

    def save_plan(self) -> None:
        values = {"format_version": FORMAT_VERSION} | self.plan.model_dump()
        self.folder.write(_PLAN, json.dumps(values, indent=2).encode())

    def finished(self) -> list[int]:
        names = set(self.folder.names())
        matches = (re.fullmatch(r"rollout-(\d+)\.ball\.parquet", name) for name in names)
        indices = (int(match[1]) for match in matches if match)
        return sorted(index for index in indices if _file_name(index, "activity") in names)

    @contextmanager
    def recorder(self, index: int) -> Iterator[Callable[[Stretch], None]]:
        """Append a rollout's stretches. Its files appear only if the block ends well."""
        writers: dict[str, pq.ParquetWriter] = {}
        with ExitStack() as files:

            def append(stretch: Stretch) -> None:
                for kind, table in stretch._asdict().items():
                    if kind not in writers:
                        created = self.folder.create_table(_file_name(index, kind), table.schema)
                        writers[kind] = files.enter_context(created)
                    writers[kind].write_table(table)

            yield append

    def recording(self, index: int) -> Recording:
        ball = self.folder.read_table(_file_name(index, "ball"))
        velocities = {name: ball[name].to_numpy() for name in VELOCITIES}
        skills = self.folder.read_table(_file_name(index, "activity"), ["skill"])["skill"].unique()
        return Recording(
            f"rollout {index}",
            activity=partial(self._activity, index),
            layers=AGENT_LAYERS,
            skill=skills[0].as_py() if len(skills) == 1 else None,
            **velocities,
        )

    def recordings(self) -> list[Recording]:
        return [self.recording(index) for index in self.finished()]

    def summary(self, index: int, settings: TurnSettings) -> dict[str, Any]:
        recording = self.recording(index)
        return {
            "rollout": index,
            "skill": recording.skill,
            **find_turns(recording, settings).summary(),
            "divergences": self.divergences(index),
        }

    def divergences(self, index: int) -> int:
        return int(self._activity(index, "diverged").sum())

    def _activity(self, index: int, name: str) -> np.ndarray:
        table = self.folder.read_table(_file_name(index, "activity"), [name])
        if name not in table.column_names:
            raise FlywillError(f"nothing named {name} is recorded: docs/assay.md lists the layers")
        column = table[name].combine_chunks()
        if pa.types.is_fixed_size_list(column.type):
            return column.flatten().to_numpy().reshape(len(column), -1)
        return column.to_numpy(zero_copy_only=False)


def _file_name(index: int, kind: str) -> str:
    return f"rollout-{index:03d}.{kind}.parquet"
