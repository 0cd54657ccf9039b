"""Typed parameters. One class declares a set, and files, flags and ROS all go through it."""

import difflib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from gatepilot_core.errors import GatepilotError


class Parameters(BaseModel):
    """Subclass it, with a `pydantic.Field(default, bounds, description=...)` for each parameter. Sets may nest."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_a_flag_as_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        # YAML reads "on" and "no" as flags, which would otherwise pass for 1 and 0.
        numbers = (int, float, int | None, float | None)
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in numbers:
            raise ValueError("should be a number")
        return value

    @classmethod
    def parse(cls, values: Any, source: str = "parameters") -> Self:
        """Refuses a bad, missing or misspelt parameter by name. `source` says where the values came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise GatepilotError(f"{source}: {'; '.join(map(cls._explain, error.errors()))}") from None

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(read_yaml(path), str(path))

    @classmethod
    def names(cls) -> Iterator[str]:
        """Every parameter's dotted name."""
        for name, field in cls.model_fields.items():
            kinds = (field.annotation, *getattr(field.annotation, "__args__", ()))
            groups = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Parameters)]
            yield name
            yield from (f"{name}.{inner}" for group in groups for inner in group.names())

    def flat(self) -> dict[str, Any]:
        """Plain values by dotted name, as ROS holds parameters."""
        return dict(_flatten(self.model_dump(mode="json")))

    def changed(self, changes: Mapping[str, Any], source: str = "parameters") -> Self:
        """A checked copy with new values, given by dotted name."""
        values = self.model_dump()
        for dotted, value in changes.items():
            *groups, name = dotted.split(".")
            level = values
            for group in groups:
                if not isinstance(level.get(group), dict):
                    level[group] = {}
                level = level[group]
            level[name] = value
        return self.parse(values, source)

    @classmethod
    def _explain(cls, problem: Any) -> str:
        name = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(name, list(cls.names()), n=1)
            return f"unknown parameter '{name}'" + (f" (did you mean '{close[0]}'?)" if close else "")
        if problem["type"] == "missing":
            return f"'{name}' is missing"
        if problem["type"] == "model_type":
            return f"{repr(name) if name else 'it'} should hold 'name: value' lines"
        reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if isinstance(problem["input"], dict):
            return f"{name}: {reason}" if name else reason
        return f"'{name}' {reason}, not {problem['input']!r}"


def _flatten(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would hide a limit that the user believes is set."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        # Text pasted from a web page is indented with no-break spaces.
        return yaml.load(path.read_bytes().replace("\xa0".encode(), b" "), _UniqueKeyLoader)
    except OSError as error:
        raise GatepilotError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise GatepilotError(f"{path}{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise GatepilotError(f"{path} is not UTF-8 text") from None
