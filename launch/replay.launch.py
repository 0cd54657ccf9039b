"""A bag played with /clock into the real nodes, as `gatepilot replay --live` does. It never reaches an airframe."""

import sys

from launch import LaunchDescription
from launch.actions import ExecuteProcess, Shutdown

from gatepilot_bringup.stack.launching import ARGUMENTS, Arguments, describe


def play(given: Arguments) -> list[ExecuteProcess]:
    flags = [f"--{name}={given[name]}" for name in ("model", "limits")]
    flags += ["--loop"] if given["loop"].lower() in ("true", "1") else []
    command = [sys.executable, "-m", "gatepilot_bringup", "replay", "--live", *flags, "--", given["bag"]]
    return [ExecuteProcess(cmd=command, name="replay", output="screen", on_exit=Shutdown())]


def generate_launch_description() -> LaunchDescription:
    own = {"bag": (None, "the bag to play"), "loop": ("false", "start again at its end")}
    return describe(play, own | {name: ARGUMENTS[name] for name in ("model", "limits")})
