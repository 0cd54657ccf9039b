"""The stack as launch actions: the same processes, from the same settings, as `gatepilot fly`."""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from gatepilot_bringup.options import assignments
from gatepilot_bringup.profiles import DEFAULT_LIMITS, DEFAULT_MODEL
from gatepilot_bringup.stack import process
from gatepilot_bringup.stack.settings import StackSettings
from gatepilot_bringup.stack.supervisor import DISPENSABLE

Arguments = Mapping[str, str]

# Each argument's default, or None where it must be given, and its description.
ARGUMENTS: dict[str, tuple[str | None, str]] = {
    "airframe": (None, "sim, external, bebop2, m100, mavros, tello or a YAML file"),
    "address": ("", "the drone's IP address or serial port"),
    "model": (DEFAULT_MODEL, "racer, cmvae, lenet or a file"),
    "limits": (DEFAULT_LIMITS, "cautious, race or a file"),
    "namespace": ("", "of every topic and service"),
    "use_sim_time": ("false", "follow /clock"),
    "record": ("", "a folder to write the flight to as a bag"),
    "set": ("", "NAME=VALUE changes, with spaces between them, as for `gatepilot fly --set`"),
}


def describe(
    actions: Callable[[Arguments], list[Any]], arguments: Mapping[str, tuple[str | None, str]]
) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Any]:
        return actions({name: context.launch_configurations[name] for name in arguments})

    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def resolve(given: Arguments) -> StackSettings:
    return StackSettings.resolve(
        given["airframe"],
        given["model"],
        given["limits"],
        assignments(given["set"].split()),
        address=given["address"] or None,
        namespace=given["namespace"],
        sim_time=given["use_sim_time"],
        record=given["record"] or None,
    )


def processes(settings: StackSettings, roles: Iterable[str] | None = None) -> list[Node]:
    """As nodes, so that the remappings and the pushed namespace of an enclosing launch file reach them."""
    return [
        Node(
            executable=sys.executable,
            exec_name=role,
            arguments=process.arguments(role, settings.model_dump_json()),
            output="screen",
            on_exit=_end_if_refused if role in DISPENSABLE else Shutdown(reason=f"the {role} process ended"),
        )
        for role in roles or settings.roles()
    ]


def _end_if_refused(event: Any, _: LaunchContext) -> Shutdown | None:
    return Shutdown(reason="a process could not start") if event.returncode == process.REFUSED else None
