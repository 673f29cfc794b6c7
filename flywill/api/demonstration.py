"""A whole small study in one call."""

from pathlib import Path
from typing import Any

from flywill.api.comparing import report
from flywill.api.playing import assay
from flywill.api.training import train
from flywill.cluster.session import ray_session
from flywill.storage.folder import Location

_DEMO_TRAINING: dict[str, Any] = {"drive": "diayn", "decisions": 12_000}
_DEMO_ASSAY: dict[str, Any] = {"rollouts": 4, "minutes": 1.5}


def demo(out: Location = "runs/demo", *, address: str | None = None) -> Path | str:
    """Train briefly, assay the policy, and return the path of the report."""
    with ray_session(address):
        train(out, **_DEMO_TRAINING)
        assay(out, **_DEMO_ASSAY)
    return report(out)
