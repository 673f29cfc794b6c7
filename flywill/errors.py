"""The error that flywill raises for anything a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class FlywillError(ValueError):
    """Its message is one line that names the cause and the next step."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The next step for a misspelt name."""
    known = list(known)
    if close := get_close_matches(name.lower(), known, n=1):
        return f"did you mean {close[0]}?"
    return f"choose from {', '.join(known)}" if known else "remove it"
