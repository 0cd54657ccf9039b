"""Messages whose types and fields a profile names."""

import importlib
from typing import Any

from gatepilot_core.errors import GatepilotError


class MissingPackage(GatepilotError):
    """A driver's own interface package is not installed here."""


def load_type(name: str, folder: str = "msg") -> Any:
    package, *_, kind = name.split("/")
    try:
        importlib.import_module(package)
    except ImportError:
        raise MissingPackage(f"{name} needs the package {package}: source the workspace that holds it") from None
    try:
        return getattr(importlib.import_module(f"{package}.{folder}"), kind)
    except (ImportError, AttributeError):
        raise GatepilotError(f"{package} has no {'service' if folder == 'srv' else 'message'} {kind}") from None


def get_field(message: Any, path: str) -> Any:
    """A path such as twist.linear.x or axes.4."""
    for name in path.split("."):
        message = message[int(name)] if name.isdigit() else getattr(message, name)
    return message


def set_field(message: Any, path: str, value: Any) -> None:
    parent, _, name = path.rpartition(".")
    holder = get_field(message, parent) if parent else message
    if name.isdigit():
        holder.extend([0] * (int(name) + 1 - len(holder)))
        holder[int(name)] = value
    else:
        setattr(holder, name, float(value) if isinstance(getattr(holder, name), float) else value)
