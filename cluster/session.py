"""Join the user's Ray cluster, or start a private one that stays on this machine."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from flywill.cluster.cores import usable_cores
from flywill.errors import FlywillError
from flywill.schema import Settings

PRIVATE_CLUSTER = "flywill_private"
"""The resource that marks a cluster of our own making."""
LEARNERS_SHARING_A_GPU = 4

# Under `uv run`, Ray would upload the working directory and install into each worker.
_ALWAYS = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
LOCAL_ONLY = _ALWAYS | {
    # Bind loopback alone, and do not probe a route to the internet to find an address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without this, Ray still posts one report to say that reports are off.
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_PROMETHEUS_HOST": "DISABLED",
}
_LONGEST_TEMP_PATH = 20  # Ray's socket paths add about 85 bytes, and the system allows 107


class ClusterChoice(Settings):
    address: str | None = None
    """A Ray cluster to join (default: RAY_ADDRESS, or else a private one on this machine)."""


class DeviceChoice(ClusterChoice):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the networks work; auto takes a GPU if there is one."""


class Placement(DeviceChoice):
    """Where training runs. This is not saved, and may change whenever a run resumes."""

    actors: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """Rollout actors (default: one per core). Their number never changes the result."""
    unit_timeout_s: PositiveFloat | None = None
    """A unit has hung after this long (default: ten times the slowest so far, and 2 minutes)."""
    sharing: bool = False
    """Other runs share the cluster: the learner claims a quarter of a GPU, and no cores."""


@contextmanager
def ray_session(address: str | None = None) -> Iterator[None]:
    """Ray is running inside this block, and is left as it was found."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with _environment(LOCAL_ONLY if address == "local" else _ALWAYS):
        import ray

        if ray.is_initialized():
            yield
        else:
            with _private_cluster() if address == "local" else _joined_cluster(address):
                yield


@contextmanager
def _joined_cluster(address: str) -> Iterator[None]:
    import ray

    try:
        ray.init(address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        cause = str(error).splitlines()[0]
        raise FlywillError(f"cannot join Ray at {address}: check the address ({cause})") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _private_cluster() -> Iterator[None]:
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader

    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMP_PATH else "/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="fw", dir=parent, ignore_cleanup_errors=True) as home,
        _environment({"RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_TMPDIR": home}),
    ):
        # Ray asks cloud metadata addresses where it is, unless its home holds this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        caches = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        # Ray reads these two when it is imported, which may have been before we set them.
        ray_constants.ENABLE_RAY_CLUSTER = ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
        AuthenticationTokenLoader.instance().reset_cache()
        try:
            with _environment({"HOME": home, "XDG_CACHE_HOME": caches}):
                _start_ray(home)
            yield
        finally:
            ray.shutdown()
            # So that this process can still join a real cluster afterwards.
            AuthenticationTokenLoader.instance().reset_cache()
            ray_constants.ENABLE_RAY_CLUSTER = not ray_constants.IS_WINDOWS_OR_OSX


def _start_ray(home: str) -> None:
    import ray

    from flywill.cluster.failures import explain

    try:
        ray.init(
            "local",
            num_cpus=usable_cores(),
            resources={PRIVATE_CLUSTER: 1},
            include_dashboard=False,
            logging_level=logging.WARNING,
            _temp_dir=home,
        )
    except Exception as error:  # Ray's time-out has no class of its own
        raise explain(error, "starting Ray") from None


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
