"""Take many drives, controls and seeds through training, assays and one report."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from flywill.api.comparing import load_flies, report
from flywill.cluster.session import Placement, ray_session
from flywill.cluster.sweep_plan import plan_sweep
from flywill.progress import say
from flywill.storage.folder import Folder, Location


def sweep(
    out: Location = "runs/sweep",
    *,
    config: Location | None = None,
    flies: Sequence[Location] = (),
    dry_run: bool = False,
    actors: int | None = None,
    device: str = "auto",
    address: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Do the work that is still missing. The result names any member that `failed`, and why.

    `settings` are those of the TOML file `config`, and win over it: `drives`, `controls`, `seeds`,
    and the dictionaries `train` and `assay`. `flies` are folders of real flies for the report.
    """
    placement = Placement.parse({"actors": actors, "device": device})
    folder = Folder(out)
    members = plan_sweep(folder, config, settings)
    for real_flies in flies:
        load_flies(real_flies)
    unfinished = [member for member in members if not member.finished]
    core_hours = sum(member.core_hours for member in members)
    say(
        f"sweep: {len(unfinished)} of {len(members)} members have work left, "
        f"projected to take {core_hours:,.1f} core-hours"
    )
    failed, page = {}, None
    if not dry_run:
        with folder.locked(), ExitStack() as stack:
            if unfinished:
                stack.enter_context(ray_session(address))
                from flywill.cluster.sweeps import run_members

                failed = run_members(unfinished, placement)
            if runs := [member.run for member in members if member.name not in failed]:
                page = str(report(*runs, *flies, out=folder.locate("report.html"), address=address))
    return {
        "core_hours": core_hours,
        "members": [{"name": m.name, "run": m.run, "core_hours": m.core_hours} for m in members],
        "failed": failed,
        "report": page,
    }
