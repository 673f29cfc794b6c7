"""Flags made from settings classes, so that types, help and checks are written once."""

import argparse
from typing import Any

from flywill.errors import FlywillError
from flywill.schema import Settings


def add_flags(
    parser: argparse.ArgumentParser, *classes: type[Settings], defaults: bool = True
) -> None:
    """A flag that is not given stays out of the result, so that other sources can supply it."""
    for settings in classes:
        for name, field in settings.flat_fields().items():
            kind = str(field.annotation)
            shape: dict[str, Any] = {"metavar": name.rpartition(".")[2].upper()}
            if field.annotation is bool:
                shape = {"action": argparse.BooleanOptionalAction}
            elif "tuple" in kind or "dict" in kind:
                shape |= {"nargs": "+", "action": "extend"}
            elif kind.startswith("typing.Literal"):
                shape["metavar"] = "|".join(field.annotation.__args__)
            shown = f" Default: {field.default}." if defaults and field.default is not None else ""
            parser.add_argument(
                "--" + name.replace("_", "-"),
                dest=name,
                default=argparse.SUPPRESS,
                help=field.description + shown,
                **shape,
            )


def nest(flags: dict[str, Any]) -> dict[str, Any]:
    """`{"ppo.epochs": 2}` as `{"ppo": {"epochs": 2}}`."""
    nested: dict[str, Any] = {}
    for name, value in flags.items():
        table, _, key = name.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[key] = value
    return nested


def assignments(words: list[str]) -> dict[str, str]:
    if wrong := [word for word in words if "=" not in word]:
        raise FlywillError(f"{wrong[0]} has no value: write NAME=VALUE")
    pairs = (word.split("=", 1) for word in words)
    return {name.replace("-", "_"): value for name, value in pairs}
