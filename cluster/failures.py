"""Failures in other processes, as users read them."""

import ray

from flywill.errors import FlywillError


def explain(error: Exception, what: str) -> FlywillError:
    """In one line."""
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, FlywillError):
        return FlywillError(str(cause))
    reason = f"{type(cause).__name__}: {next(iter(str(cause).splitlines()), '')}"
    if getattr(error, "actor_init_failed", False):  # Ray keeps only the traceback's text
        reason = str(error).strip().splitlines()[-1]
    return FlywillError(f"{what} failed ({reason}): run the same command again to resume")


def is_loss(error: Exception) -> bool:
    """Of a process or a node, as opposed to an exception in the code that it ran."""
    return not isinstance(error, ray.exceptions.RayTaskError)
