"""The base of every part's settings."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from flywill.errors import FlywillError, suggest

Seed = Annotated[int, Field(ge=0, lt=2**63)]


class Settings(BaseModel):
    """Frozen, typed values. A field's docstring is its command-line help."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a user's values, and describe the first mistake in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            mistake = error.errors()[0]
        name, fields = ".".join(map(str, mistake["loc"])), cls.flat_fields()
        if mistake["type"] == "extra_forbidden":
            raise FlywillError(f"unknown setting {name}: {suggest(name, fields)}")
        if mistake["type"] == "missing" and isinstance(mistake["loc"][-1], int):
            raise FlywillError(f"{mistake['loc'][-2]} has too few values: give two")
        if mistake["type"] == "missing":
            raise FlywillError(f"{name} has no default: give it a value")
        # pydantic's location runs on into a field's items and alternative types.
        name = next((field for field in fields if name.startswith(f"{field}.")), name)
        if mistake["type"] == "value_error":
            raise FlywillError(str(mistake["ctx"]["error"]))
        raise FlywillError(f"{name} cannot be {mistake['input']!r}: {mistake['msg'].lower()}")

    @classmethod
    def flat_fields(cls) -> dict[str, Any]:
        """Every field by its dotted name, such as `ppo.epochs`."""
        fields: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                inner = field.annotation.flat_fields()
                fields |= {f"{name}.{key}": value for key, value in inner.items()}
            else:
                fields[name] = field
        return fields
