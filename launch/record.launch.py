"""Only the recorder, beside a stack or a driver that is running already. It commands nothing."""

from launch import LaunchDescription

from gatepilot_bringup.stack.launching import ARGUMENTS, describe, processes, resolve


def generate_launch_description() -> LaunchDescription:
    arguments = ARGUMENTS | {
        "airframe": ("external", ARGUMENTS["airframe"][1]),
        "record": (None, ARGUMENTS["record"][1]),
    }
    return describe(lambda given: processes(resolve(given), ["recorder"]), arguments)
