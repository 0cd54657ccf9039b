"""The stack on the built-in simulator."""

from launch import LaunchDescription

from gatepilot_bringup.stack.launching import ARGUMENTS, describe, processes, resolve


def generate_launch_description() -> LaunchDescription:
    arguments = {name: declared for name, declared in ARGUMENTS.items() if name not in ("airframe", "address")}
    return describe(lambda given: processes(resolve({**given, "airframe": "sim", "address": ""})), arguments)
