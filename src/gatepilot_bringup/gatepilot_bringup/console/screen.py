"""The lines of the console, each with its tone."""

import math
import statistics
from enum import IntEnum
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from gatepilot_bringup.console.keys import Keys
from gatepilot_bringup.console.node import FRESH_S, ConsoleNode
from gatepilot_core.clock import SECOND, stamp_of
from gatepilot_core.state import Command, DroneState
from gatepilot_safety.supervisor import Mode

BATTERY_FRESH_S = 120.0  # a Bebop reports only changes
SAME_CLOCK_S = 5.0


class Tone(IntEnum):
    PLAIN, GOOD, WARY, BAD = range(4)


Line = tuple[str, Tone]
_MODE_TONES: dict[str, Tone] = {Mode.IDLE: Tone.PLAIN, Mode.FLYING: Tone.GOOD, Mode.HOLDING: Tone.BAD, "": Tone.BAD}


def lines(node: ConsoleNode, keys: Keys, now: float) -> list[Line]:
    """The most needed first, since a small terminal cuts off the rest."""
    state, question = node.state("safety/state"), keys.question(now)
    steering = "arrows move   w s up, down   a d turn" if keys.nudging else ""
    return [
        (f"gatepilot {node.get_namespace()}  {state or 'no safety node is running'}", _tone(state)),
        ("SPACE stop   t take off   e engage   l land   n nudge   X cut motors   q quit", Tone.PLAIN),
        (question or steering or node.answer, Tone.BAD if question or "REFUSED" in node.answer else Tone.WARY),
        *((text, Tone.PLAIN) for text in ("", *_drone(node), "", *_commands(node), "", *_timing(node), "")),
        *(
            (f"{name:<11}{status.message}", Tone.PLAIN if status.level == DiagnosticStatus.OK else Tone.WARY)
            for name, status in sorted(node.reports().items())
            if name != "safety"
        ),
    ]


def _tone(state: str) -> Tone:
    return _MODE_TONES.get(state.partition(":")[0], Tone.WARY)


def _newest(node: ConsoleNode, topic: str, seconds: float = FRESH_S) -> Any:
    return recent[-1][1] if (recent := node.recent(topic, seconds)) else None


def _value(node: ConsoleNode, name: str, key: str) -> str:
    status = node.reports().get(name)
    return next((str(pair.value) for pair in status.values if pair.key == key), "-") if status else "-"


def _drone(node: ConsoleNode) -> list[str]:
    battery, odometry = _newest(node, "battery", BATTERY_FRESH_S), _newest(node, "odom")
    gate = _newest(node, "policy/gate", 0.3)
    charge = f"{battery.percentage:.0%}" if battery and battery.percentage >= 0 else "unknown"
    height = f"{odometry.pose.pose.position.z:.1f} m" if odometry else "unknown"
    at = gate and gate.pose.position
    return [
        f"airframe   {node.state('airframe/state') or 'unknown'}   battery {charge}   height {height}",
        "gate       " + (f"{math.hypot(at.x, at.y, at.z):.1f} m away" if at else "none in sight"),
        f"ready      {_value(node, 'safety', 'ready to engage')}",
    ]


def _commands(node: ConsoleNode) -> list[str]:
    policy, filtered, odometry = (_newest(node, topic, 0.3) for topic in ("policy/cmd_vel", "cmd_vel", "odom"))
    columns = [
        policy and Command.from_twist(policy.twist),
        filtered and Command.from_twist(filtered.twist),
        odometry and DroneState.from_odometry(odometry).as_command(),
    ]
    names = "forward, m/s", "left, m/s", "up, m/s", "turn, rad/s"
    return [
        f"{'':<14}{'policy':>10}{'filtered':>10}{'measured':>10}",
        *(
            f"{name:<14}" + "".join(f"{column[axis]:>+10.2f}" if column else f"{'-':>10}" for column in columns)
            for axis, name in enumerate(names)
        ),
    ]


def _timing(node: ConsoleNode) -> list[str]:
    names = {"policy": "policy/cmd_vel", "filtered": "cmd_vel", "odometry": "odom"}
    rates = "   ".join(f"{name} {len(node.recent(topic)) / FRESH_S:.0f} Hz" for name, topic in names.items())
    ages = [at - stamp_of(message) / SECOND for at, message in node.recent("policy/cmd_vel")]
    age = statistics.median(ages or [math.inf])
    since_exposure = f"   {1e3 * age:.0f} ms from the frame's stamp to here" if 0 <= age < SAME_CLOCK_S else ""
    return [
        f"rates      {rates}",
        f"latency    {_value(node, 'inference', 'median time for a frame (ms)')} ms in inference{since_exposure}",
    ]
