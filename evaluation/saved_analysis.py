"""Keep an analysis beside its recordings, so that the next report need not repeat it."""

import hashlib
import json
from contextlib import suppress

from flywill.evaluation.analysis import Analysis, FanOut, analyse
from flywill.evaluation.assay import Assay
from flywill.evaluation.fly_set import FlySet
from flywill.evaluation.settings import AnalysisSettings

_METHOD_VERSION = 3
"""Raise it whenever the same recordings would give another result."""


def saved_analysis(source: Assay | FlySet, settings: AnalysisSettings, fan_out: FanOut) -> Analysis:
    contents = source.finished() if isinstance(source, Assay) else source.flies
    key = json.dumps([_METHOD_VERSION, settings.model_dump(), contents], sort_keys=True)
    folder, name = (
        source.folder / "analyses",
        f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json",
    )
    with suppress(OSError, ValueError, TypeError):  # absent or damaged
        return Analysis(**json.loads(folder.read(name)))
    analysis = analyse(source.recordings(), settings, fan_out)
    with suppress(OSError):  # someone else's run may be read-only
        folder.write(name, json.dumps(analysis._asdict(), allow_nan=False).encode())
    return analysis
