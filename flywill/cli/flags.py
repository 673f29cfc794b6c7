"""Flags made from settings classes, so that types, help and checks are written once."""

import argparse
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic_core import PydanticUndefined

from flywill.errors import FlywillError
from flywill.schema import Settings

_MOST_CHOICES_AS_METAVAR = 4


def add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", help="A run's folder, or `example` for a trained one."
    )


def add_flags(
    parser: argparse._ActionsContainer,
    *classes: type[Settings],
    quick: Mapping[str, Any] | None = None,
) -> None:
    """A flag that is not given stays out of the result, so that other sources can supply it.

    `quick` is the default preset, for settings that have presets.
    """
    for settings in classes:
        for name, field in settings.flat_fields().items():
            kind, choices = str(field.annotation), _choices(field.annotation)
            shape: dict[str, Any] = {"metavar": name.rpartition(".")[2].upper()}
            text = field.description
            if field.annotation is bool:
                shape = {"action": argparse.BooleanOptionalAction}
            elif "tuple" in kind or "dict" in kind:
                shape |= {"nargs": "+", "action": "extend"}
            elif 0 < len(choices) <= _MOST_CHOICES_AS_METAVAR:
                shape["metavar"] = "|".join(choices)
            if len(choices) > _MOST_CHOICES_AS_METAVAR:
                text += f" Choose from {', '.join(choices)}."
            if "(default:" not in text:
                text += _default_in_words(name, field.default, quick or {})
            flag = "--" + name.replace("_", "-")
            parser.add_argument(flag, dest=name, default=argparse.SUPPRESS, help=text, **shape)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _default_in_words(name: str, published: Any, quick: Mapping[str, Any]) -> str:
    table, _, key = name.rpartition(".")
    default = (quick.get(table, {}) if table else quick).get(key, published)
    if default in (None, (), {}, PydanticUndefined):
        return ""
    if isinstance(default, tuple):
        return f" Default: {' '.join(map(str, default))}."
    under_paper = "" if published in (default, None) else f", or {published} under paper"
    return f" Default: {default}{under_paper}."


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
