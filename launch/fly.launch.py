"""The stack on a drone, as `gatepilot fly` runs it."""

from launch import LaunchDescription

from gatepilot_bringup.stack.launching import ARGUMENTS, describe, processes, resolve


def generate_launch_description() -> LaunchDescription:
    return describe(lambda given: processes(resolve(given)), ARGUMENTS)
